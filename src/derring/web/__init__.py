"""derring in a browser, on paper and on a phone. All the logic stays in Python."""

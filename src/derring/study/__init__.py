"""The designer's bench: comparing rules, finding their flaws and tuning them, from their odds alone."""

"""The arithmetic of rule and game files: parsed against a whitelist, never executed as code."""

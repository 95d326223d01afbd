"""Games, rules and stunts: their models, and loading them from files."""

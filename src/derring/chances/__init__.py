"""Exact odds, for many situations at once."""

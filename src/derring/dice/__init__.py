"""Dice: how they are written, how often each total comes up, and where faces come from."""

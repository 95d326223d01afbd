"""One ruling, with the dice that made it, and the log of rulings."""

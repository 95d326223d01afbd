"""Combat: one kernel with no chance in it, a simulator that samples it and a solver that visits all of it."""

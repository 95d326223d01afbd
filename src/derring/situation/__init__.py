"""One rule, game, stunt, attacker and target, put together: what is given, and how the rest is derived."""

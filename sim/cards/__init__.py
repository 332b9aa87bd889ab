"""Cards, sets of cards and the plays, in plain Python."""

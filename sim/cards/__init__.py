"""Cards, sets of cards, the plays and their points, in plain Python."""

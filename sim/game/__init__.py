"""The words of the game, in plain Python: cards, plays and rules."""

"""Trained functions that compile, and the player that `learn` makes of one."""

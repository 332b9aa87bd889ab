"""Seats strategies at the engine and plays games in one thread."""

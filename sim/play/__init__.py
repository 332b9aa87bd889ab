"""One game at a time: stepping it, its notation, and asking Python for a move."""

"""One game, to step through in Python or as a page."""

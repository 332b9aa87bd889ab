"""A study of some strategies, written as a page with its charts and tables."""

"""The table of decisions: a replay of recorded games that measures each position that it meets."""

"""The table of decisions: a walk through recorded games, which measures each position that it meets."""

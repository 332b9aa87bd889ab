"""What a strategy holds and reads: its copy for each game, and its fingerprint."""

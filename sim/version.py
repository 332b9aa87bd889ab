"""Version numbers."""

__version__ = "2.0.0"

#: Changes whenever a seed would give other games. The transcripts in the tests catch that.
PLAY_VERSION = 1

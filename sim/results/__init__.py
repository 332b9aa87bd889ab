"""The result of a simulation, in memory or on disk."""

"""Runs: playing many games, their tables, and their saved form."""

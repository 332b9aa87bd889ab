"""Strategies that learn: `learn`, and the environments for other people's learners."""

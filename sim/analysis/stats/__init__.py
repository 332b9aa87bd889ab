"""Estimates with intervals that take the deal as their unit."""

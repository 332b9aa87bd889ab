"""Spreads games over threads, processes or a cluster, and collects them."""

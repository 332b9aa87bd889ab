"""`review`: what a strategy should do otherwise, and what that would gain.

`forks` plays real games again with one choice changed. `search` finds the situations in which a change pays,
and writes them as `rules`. `trials` plays those rules on fresh deals, and `mistakes` prices single positions.
"""

"""HTML forms of cards, views, rules and results, and the replay page."""

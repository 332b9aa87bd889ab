"""Questions about strategies, answered by playing them."""

"""What belongs to Gin Rummy alone: its turn, its showdown, and the loop that asks for a knock."""

"""What belongs to Basic Rummy alone: its turn, its ways of ending, and its best play."""

"""What the choices in one position are worth, found by playing on from it."""

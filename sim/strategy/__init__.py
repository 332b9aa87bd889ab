"""What a strategy author meets: `Strategy`, its parameters, `View` and `position`."""

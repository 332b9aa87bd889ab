"""What a strategy author meets: `Strategy`, `View` and strategy names."""

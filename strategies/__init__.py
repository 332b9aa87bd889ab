"""The built-in strategies. They use only what `sim` exports."""

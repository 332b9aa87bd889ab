"""Which strategy is better, where and why."""

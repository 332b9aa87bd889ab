"""The few operations in which the prelude is written. Each takes the machine and then its arguments."""

"""The games. Each folder here is one."""

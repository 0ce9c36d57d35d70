"""The checks, a module each. `base` says how to add one."""

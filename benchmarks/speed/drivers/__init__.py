"""Scripts that give another tool the work. Each runs in that tool's own environment, in the work's folder."""

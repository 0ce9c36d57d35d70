"""Programs that each peer runs in its own environment, to write its payloads."""

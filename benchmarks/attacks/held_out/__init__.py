"""Guards that were written without sight of the techniques. Tune nothing on them."""

"""Guards of which half have two layers. The search was tuned on them too."""

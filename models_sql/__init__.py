"""The SQL models that decide every outcome, rate, score and decision."""

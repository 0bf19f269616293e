"""The gate beside two simple gates, on real changes, and against the clock."""

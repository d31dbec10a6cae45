"""Settings in, operators out: loading, caching, measuring and selecting by name."""

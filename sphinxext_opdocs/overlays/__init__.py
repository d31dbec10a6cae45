"""Other machines' snapshots and users' own tables, laid over a source's dtypes."""

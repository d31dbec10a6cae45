"""Which dtypes an operator takes: measured, or laid over from elsewhere."""

"""Everything that knows a Sphinx application."""

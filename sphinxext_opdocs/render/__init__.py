"""Records in, rst or terminal text out. Nothing here knows a Sphinx application."""

"""Views as rst, through the Jinja templates that users can replace."""

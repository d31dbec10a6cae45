"""The layout that Markdown and text share. A ``Style`` says how each part is written."""

"""What the readers of several kinds share."""

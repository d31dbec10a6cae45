"""Measuring operators by running them. Only ``worker`` imports torch."""

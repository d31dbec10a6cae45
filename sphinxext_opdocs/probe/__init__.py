"""Measuring operators by running them. Only ``worker`` and ``recording`` import torch."""

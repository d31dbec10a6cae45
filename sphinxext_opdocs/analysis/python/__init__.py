"""Operators that Python files define, found in their syntax trees. Nothing of them is run."""

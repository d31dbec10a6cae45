"""From rendered rst to nodes, and from those to each output format."""

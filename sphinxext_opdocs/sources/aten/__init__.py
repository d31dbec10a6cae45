"""The habits of PyTorch's own operators, which other torch libraries follow too."""

"""Plain Python helpers, for the ``python`` kind."""


def luminance(red: float, green: float, blue: float, *, scale: float = 1.0) -> float:
    """Return how bright a colour looks.

    Args:
        red: From 0 to 1, as are the other two.
        scale: Multiplies the result.
    """
    return scale * (0.2126 * red + 0.7152 * green + 0.0722 * blue)

"""A folder for each kind of source. Its ``__init__`` declares it, and its ``reader`` reads it."""

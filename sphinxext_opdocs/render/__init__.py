"""``views`` says what a page says. ``rst``, ``markdown`` and ``text`` each write that down."""

"""From what pages ask for to what each shows, and what is missing. Pure, and free of Sphinx."""

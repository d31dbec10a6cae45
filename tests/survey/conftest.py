import textwrap

import pytest


@pytest.fixture
def tree(tmp_path):
    """Writes files, given as a dict of their texts or as names, and returns the root."""
    root = tmp_path / "my [repo]"

    def write(texts=None, *empty):
        for name, text in {**dict.fromkeys(empty, ""), **(texts or {})}.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(textwrap.dedent(text))
        return root

    return write

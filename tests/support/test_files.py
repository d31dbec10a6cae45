import pytest

from sphinxext_opdocs.support.errors import OpdocsError
from sphinxext_opdocs.support.files import read_text, rewrite_text

ENCODINGS = [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("mark", "encoding"), ENCODINGS)
def test_a_file_is_read_and_rewritten_as_it_was_saved(tmp_path, mark, encoding, newline):
    path = tmp_path / "file"
    path.write_bytes(f"{mark}é{newline}".encode(encoding))
    assert read_text(path) == "é\n"
    rewrite_text(path, "é\n✓\n")
    assert path.read_bytes() == f"{mark}é{newline}✓{newline}".encode(encoding)


def test_another_encoding_is_refused_at_its_line(tmp_path):
    (tmp_path / "file").write_bytes("a\né".encode("cp1252"))
    with pytest.raises(OpdocsError, match="file:2: this is not UTF-8"):
        read_text(tmp_path / "file")

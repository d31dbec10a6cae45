import os
from dataclasses import replace

import pytest

from sphinxext_opdocs.catalog.cache import CacheFile, Digester
from sphinxext_opdocs.model import Location, Operator, Overload


def test_a_digester_goes_by_content_not_by_identity_or_place():
    digest = Digester(Operator)
    first = Operator("a", (Overload("", "a()"),), location=Location("one.py", 1))
    moved = replace(first, location=Location("two.py", 9))
    assert digest([first, first]) == digest([first, moved]) == Digester(Operator)([moved, first])
    assert digest(first) != digest(replace(first, overloads=(Overload("", "a(int x)"),)))


def test_a_freed_record_does_not_lend_its_digest_to_the_next():
    digest = Digester(Operator)
    assert len({digest(Operator(f"op{number}", ())) for number in range(50)}) == 50


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid(), reason="gives a file away")
def test_a_file_of_another_user_is_not_loaded(tmp_path):
    file = CacheFile(tmp_path / "records")
    file.replace("a record")
    assert file.read() == ["a record"]
    os.chown(tmp_path / "records", 1234, -1)
    assert file.read() == []

"""A stored result is made again exactly when something that it read has changed."""

import os
from functools import partial

import pytest

from sphinxext_opdocs.support.memo import Memo


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "input.txt"
    path.write_text("old")
    return path


def test_a_result_is_kept_until_its_file_changes(file):
    first = Memo()
    first.get("key", lambda: first.text(str(file)))
    assert Memo(first.results).get("key", lambda: "made again") == "old"
    file.write_text("new")
    assert Memo(first.results).get("key", lambda: "made again") == "made again"
    file.unlink()
    assert Memo(first.results).get("key", lambda: "made again") == "made again"


@pytest.mark.parametrize("cache", ["get", "cached"])
def test_every_user_of_a_cached_result_depends_on_what_that_read(file, cache):
    def run(memo):
        def read():
            return memo.text(str(file))

        shared = memo.cached(read) if cache == "cached" else lambda: memo.get("shared", read)
        return [memo.get(user, shared) for user in ("first", "second")]

    first = Memo()
    run(first)
    file.write_text("new")
    assert run(Memo(first.results)) == ["new", "new"]


def test_a_caught_error_passes_on_what_led_to_it(file):
    def run(memo):
        number = memo.cached(lambda: int(memo.text(str(file))))

        def number_or_none():
            try:
                return number()
            except ValueError:
                return None

        return memo.get("key", number_or_none)

    first = Memo()
    assert run(first) is None
    file.write_text("3")
    assert run(Memo(first.results)) == 3


def test_a_result_that_a_lane_made_on_its_way_is_kept(file):
    def run(memo, suffix):
        def make(key):
            return memo.shared(("inner", key), lambda: memo.text(str(file))) + suffix

        makers = {str(key): partial(make, str(key)) for key in range(200)}
        return set(memo.get_all(makers, lane_of=lambda key: int(key) % 2))

    first = Memo()
    assert run(first, "") == {"old"}
    assert run(Memo(first.results), ", made again") == {"old"}


def test_an_absent_file_is_a_dependency(tmp_path):
    def run(memo):
        return memo.get("key", lambda: memo.is_file(str(tmp_path / "later.h")))

    first = Memo()
    assert not run(first)
    (tmp_path / "later.h").touch()
    assert run(Memo(first.results))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_folders_and_pipes_are_no_files(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert not Memo().is_file(str(tmp_path / "pipe"))
    assert not Memo().is_file(str(tmp_path))


def test_a_result_depends_only_on_the_answers_that_it_got_from_a_lookup():
    first = Memo()
    find = first.lookup("table", {"a": 1, "b": 2}.get)
    for name in "abc":
        first.get(name, lambda name=name: find(name))
    second = Memo(first.results)
    second.lookup("table", {"a": 1, "b": 20, "c": 30}.get)
    assert [second.get(name, lambda: "again") for name in "abc"] == [1, "again", "again"]

"""How a baseline knows a declaration that could not be read."""

from dataclasses import replace

from sphinxext_opdocs.checks.problem_addresses import address_of, former_addresses_of
from sphinxext_opdocs.model import Location, Problem


def test_an_address_goes_by_the_users_text_and_not_by_our_words_or_the_line(tmp_path):
    file = tmp_path / "ops.cpp"
    file.write_text('m.def(\n"a(");\nm.def(\n"b(");\nm.def(\n"a(");\n')
    problem = Problem(Location(str(file), 1), "missing )", "bad-schema", ")")
    reworded = replace(problem, message="a bracket is left open")
    moved, another = (replace(problem, location=Location(str(file), line)) for line in (5, 3))
    assert address_of("s", problem) == address_of("s", reworded) == address_of("s", moved)
    assert address_of("s", problem) != address_of("s", another)
    assert former_addresses_of("s", problem) == former_addresses_of("s", reworded)

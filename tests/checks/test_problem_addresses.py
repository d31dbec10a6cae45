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


def test_a_warning_for_many_places_goes_by_its_cause_alone(tmp_path):
    def address(file_name, text, subject):
        (tmp_path / file_name).write_text(text)
        place = Location(str(tmp_path / file_name), 1)
        return address_of("s", Problem(place, text, "unread-registration", subject))

    first = address("b.py", "publish('b', blur)", "publish")
    assert first.startswith("s::publish@unread-registration.")
    assert address("a.py", "publish('a', add)", "publish") == first
    assert address("b.py", "publish('b', blur)", "export") != first
    assert address("b.py", "run(add)", "indirect call").startswith("s::indirect_call@")

"""These builds pass ``-W`` without ``--keep-going``, where Sphinx 7 stops at the first warning."""

import pytest


@pytest.fixture
def build(site):
    def run(*options, conf=""):
        site.configure({"ops": {"kind": "native_functions", "path": "ops.yaml"}}, conf)
        return site.run("sphinx", *options, site.docs, site.out)

    site.declarations("blur", "crop")
    site.summary("*")
    return run


def test_every_finding_is_shown_with_its_type_and_every_build_fails(site, build):
    for _ in "clean", "unchanged":
        run = build("-W")
        assert run.status == 1 and "succeeded" not in run.out
        assert [line.count("[opdocs.undocumented]") for line in run.warnings] == [1, 1]
    assert site.generated() == ["ops.blur", "ops.crop"]


def test_findings_fail_only_under_the_flag_and_unless_suppressed(build):
    assert build().status == 0
    build("-W", conf="suppress_warnings = ['opdocs.undocumented']").passed()


def test_the_type_is_shown_once_where_sphinx_shows_it_too(build):
    warnings = build(conf="show_warning_types = True").warnings
    assert [line.count("[opdocs.") for line in warnings] == [1, 1]


def test_another_warning_still_fails_the_build(site, build):
    site.summary("*", more="Not *closed.")
    run = build("-W", conf="suppress_warnings = ['opdocs']")
    assert run.status != 0 and "Inline emphasis" in run.err


def test_an_earlier_warning_does_not_hide_why_the_build_stopped(site, build):
    site.summary("*", more=".. toctree::\n\n   gen/ops.blur")
    site.write("ops.yaml", "- func: [")
    run = build("-W")
    assert run.status == 2 and "Traceback" not in run.err
    assert "ops.yaml" in run.warnings[-1] and "ERROR" in run.warnings[-1]

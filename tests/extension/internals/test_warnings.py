from docutils.utils import new_document
from sphinx.util import logging

from sphinxext_opdocs.extension.internals import warnings


def test_a_repeat_is_neither_shown_nor_counted(make_app):
    app = make_app()
    repeats = warnings.RepeatFilter()
    repeats.start()
    before = app._warncount
    for _ in range(2):
        logging.getLogger(__name__).warning("the same")
    found = (app.logged().count("the same"), app._warncount - before)
    assert found == (1, 1), "Sphinx's warnings no longer pass one WarningStreamHandler"


def test_a_silenced_reporter_says_nothing(capsys):
    reporter = new_document("page").reporter
    with warnings.silenced(reporter):
        message = reporter.severe("fault")
    assert "fault" in message.astext() and capsys.readouterr().err == ""
    reporter.error("heard")
    assert "heard" in capsys.readouterr().err


def test_suppression_is_sphinxs_own():
    assert warnings.is_suppressed("stale", ["opdocs.*"])
    assert not warnings.is_suppressed("stale", ["opdocs.source"])


def test_a_held_warning_about_a_page_can_be_taken_back(make_app):
    app = make_app(index="Top\n===\n\n.. toctree::\n   :glob:\n\n   gen/a\n   gen/*\n   other")
    app.connect("env-updated", lambda app, env: warnings.withdraw_about(["gen/a"]))
    app.build()
    assert "'other'" in app.logged() and "gen/" not in app.logged(), (
        "reading holds no warnings back"
    )

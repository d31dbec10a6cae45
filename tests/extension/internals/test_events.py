from sphinxext_opdocs.extension.internals import events


def test_handlers_come_in_the_order_of_emit(make_app):
    app = make_app("dummy")
    assert not events.exists(app, "mine")
    app.add_event("mine")
    for result, priority in ("late", 600), ("first", 400), ("second", 400):
        app.connect("mine", lambda app, result=result: result, priority)
    assert events.exists(app, "mine")
    assert [handler(app) for handler in events.handlers(app, "mine")] == app.emit("mine")

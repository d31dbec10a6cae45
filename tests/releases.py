"""Comparing today's output with a release's. Today's may have more, and never less."""

import json


def holds(whole, part):
    """Whether *whole* has all that *part* has. It may have more keys."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def lost_anchors(site, file):
    """Those of *file* that the built site lacks. A page that is gone raises."""
    lost = []
    for name, anchors in json.loads(file.read_text("utf-8")).items():
        page = site.html(name)
        lost += [f"{name}#{anchor}" for anchor in anchors if not page.find(id=anchor)]
    return lost

"""The pages in `templates/viewer`. Each carries its style and script, so there are no files to serve."""

import hashlib
from base64 import b64encode
from datetime import date
from functools import cache
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from dotmem import folders
from dotmem.notes import dates, spans, todo
from dotmem.notes.note import CHAPTER, TYPES
from dotmem.notes.scope import Limits
from dotmem.recall.present import age, whose
from dotmem.text import count, one_line
from dotmem.viewer import markup

_STYLES = ("theme.css", "layout.css", "controls.css", "content.css", "review.css")
_SCRIPTS = ("place.js", "navigation.js", "live.js", "controls.js")


@cache
def _joined(names: tuple[str, ...]) -> Markup:
    return Markup("\n".join(folders.template(f"viewer/assets/{name}") for name in names))


def policy() -> str:
    """Return the content security policy, which allows only our one style sheet, one script and the icon."""
    style, script = (b64encode(hashlib.sha256(_joined(names).encode()).digest()) for names in (_STYLES, _SCRIPTS))
    return (
        f"default-src 'none'; style-src 'sha256-{style.decode()}'; script-src 'sha256-{script.decode()}'; "
        "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )


def _date(stamp: str) -> str:
    moment = dates.local(stamp)
    return f"{moment.day} {moment:%b} {moment.year}"


def _day(stamp: str) -> str:
    moment = dates.local(stamp)
    return {0: "Today", 1: "Yesterday"}.get((date.today() - moment.date()).days, f"{moment:%a} {_date(stamp)}")


def _clock(stamp: str) -> str:
    return "" if stamp.endswith(dates.NO_TIME) else f"{dates.local(stamp):%H:%M}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(folders.resource_path("templates", "viewer")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals |= {"style": _joined(_STYLES), "script": _joined(_SCRIPTS), "span": spans.describe}
    environment.filters |= {
        "age": age,
        "clock": _clock,
        "counted": count,
        "date": _date,
        "day": _day,
        "hue": lambda kind: kind if kind in (*TYPES, CHAPTER) else "other",
        "inline": markup.inline,
        "number": "{:,}".format,
        "one_line": one_line,
        "segment": lambda text: quote(text, safe=""),
        "status": todo.status,
        "whose": whose,
        "limits": lambda note: Limits.of(note).describe(),
    }
    return environment


def render(template: str, /, **values: object) -> bytes:
    return _environment().get_template(f"{template}.html").render(values).encode(errors="replace")

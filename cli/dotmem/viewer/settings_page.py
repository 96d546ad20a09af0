"""The settings: all can be seen, and a few changed for this project."""

import os
from typing import NamedTuple

from starlette.responses import Response

from dotmem import settings
from dotmem.errors import InputError
from dotmem.store import health
from dotmem.store.remote import without_password
from dotmem.store.secrets import gate_for
from dotmem.text import count
from dotmem.viewer.visit import Visit
from dotmem.workflows.configure import set_value
from dotmem.workflows.status import problems

# None of these names a command, a URL or a model, or bears on what is captured, what is secret or who is sent it.
CHANGEABLE = {
    "Recall": {
        "context_tokens": "Tokens at the start",
        "context_types": "Types at the start",
        "just_in_time": "Recall during work",
    },
    "Aging": {
        "auto_age": "Age by itself",
        "summarize_after_days": "Summarize after (days)",
        "distill_after_days": "Distill after (days)",
    },
}
_NAMES = [name for group in CHANGEABLE.values() for name in group]


class Field(NamedTuple):
    text: str
    help: str
    is_switch: bool
    variable: str  # the environment variable that overrides it, if that is set


def _shown(name: str, value: settings.Value) -> str:
    if name == "secret_patterns" and isinstance(value, tuple) and value:
        return count(len(value), "pattern")
    return without_password(value) if isinstance(value, str) else settings.spelled(value)


def _fields(visit: Visit) -> dict[str, Field]:
    current, fields = visit.memory.settings, {}
    gate = gate_for(visit.memory.project, current)
    for name, explanation in settings.HELP.items():
        value, variable = getattr(current, name), f"DOTMEM_{name.upper()}"
        text = _shown(name, value)
        shown = text if name in _NAMES else gate.redact(text)
        fields[name] = Field(shown, explanation, isinstance(value, bool), variable if variable in os.environ else "")
    return fields


def show(visit: Visit, error: str = "", status: int = 200) -> Response:
    fields = _fields(visit)
    return visit.show(
        "settings",
        status,
        groups=CHANGEABLE,
        fields=fields,
        fixed=[name for name in fields if name not in _NAMES],
        typed=visit.form,
        error=error,
        problems=visit.memory.read(problems),
        failure=health.last_failure(visit.memory.project),
    )


def save(visit: Visit) -> Response:
    """All or none. Only what differs is written, so that the rest goes on following the user's own settings."""
    if refused := [name for name in visit.form if name not in _NAMES]:
        return show(visit, f"`{refused[0][:80]}` cannot be changed from this page. Use `dotmem config`.", 403)
    try:
        values = {name: settings.parse(name, given) for name, given in visit.form.items()}
    except InputError as error:
        return show(visit, str(error), 400)
    for name, value in values.items():
        if value != getattr(visit.memory.settings, name):
            set_value(name, value, visit.memory.project)
    return visit.finished("settings", "/settings")

"""The settings: all can be seen, and a few changed for this project."""

import os
from typing import NamedTuple

from starlette.responses import Response

from dotmem import settings
from dotmem.errors import InputError
from dotmem.operations.configure import set_value
from dotmem.project import health
from dotmem.project.secrets import redactor_for
from dotmem.store.remote import without_password
from dotmem.text import count
from dotmem.viewer.request import PageRequest
from dotmem.writing.hand_edits import problems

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


class SettingField(NamedTuple):
    text: str
    help: str
    is_switch: bool
    variable: str  # the environment variable that overrides it, if that is set


def _shown(name: str, value: settings.Value) -> str:
    if name == "secret_patterns" and isinstance(value, tuple) and value:
        return count(len(value), "pattern")
    return without_password(value) if isinstance(value, str) else settings.to_text(value)


def _fields(request: PageRequest) -> dict[str, SettingField]:
    current, fields = request.workspace.settings, {}
    redactor = redactor_for(request.workspace.project, current)
    for name, explanation in settings.HELP.items():
        value, variable = getattr(current, name), f"DOTMEM_{name.upper()}"
        text = _shown(name, value)
        shown = text if name in _NAMES else redactor.redact(text)
        fields[name] = SettingField(
            shown, explanation, isinstance(value, bool), variable if variable in os.environ else ""
        )
    return fields


def show(request: PageRequest, error: str = "", status: int = 200) -> Response:
    fields = _fields(request)
    return request.show(
        "settings",
        status,
        groups=CHANGEABLE,
        fields=fields,
        fixed=[name for name in fields if name not in _NAMES],
        typed=request.form,
        error=error,
        problems=problems(request.workspace.catalog),
        failure=health.last_failure(request.workspace.project),
    )


def save(request: PageRequest) -> Response:
    """Save all settings or none.

    Only what differs is written, so that the rest goes on following the user's own settings.
    """
    if refused := [name for name in request.form if name not in _NAMES]:
        return show(request, f"`{refused[0][:80]}` cannot be changed from this page. Use `dotmem config`.", 403)
    try:
        values = {name: settings.parse(name, given) for name, given in request.form.items()}
    except InputError as error:
        return show(request, str(error), 400)
    for name, value in values.items():
        if value != getattr(request.workspace.settings, name):
            set_value(name, value, request.workspace.project)
    return request.finished("settings", "/settings")

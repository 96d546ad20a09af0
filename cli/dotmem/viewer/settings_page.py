"""The settings: all can be seen, and a few changed for this project."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from starlette.responses import Response

from dotmem import settings
from dotmem.errors import InputError
from dotmem.operations.configure import check_types, set_value, warning_for
from dotmem.project import health
from dotmem.project.secrets import redactor_for
from dotmem.recall.briefing import CLIENT_CAP
from dotmem.store.remote import without_password
from dotmem.text import count
from dotmem.viewer.outcomes import Outcome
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
_LABELS = {name: label for group in CHANGEABLE.values() for name, label in group.items()}


class SettingField(NamedTuple):
    text: str
    help: str
    is_switch: bool
    variable: str  # the environment variable that overrides it, if that is set
    warning: str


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
        shown = text if name in _LABELS else redactor.redact(text)
        fields[name] = SettingField(
            shown,
            explanation,
            isinstance(value, bool),
            variable if variable in os.environ else "",
            warning_for(name, value),
        )
    return fields


def show(request: PageRequest, errors: Mapping[str, str] = {}, status: int = 200) -> Response:
    """Show the settings, with any `errors` by the name of their setting."""
    fields = _fields(request)
    return request.show(
        "settings",
        status,
        groups=CHANGEABLE,
        fields=fields,
        fixed=[name for name in fields if name not in _LABELS],
        typed=request.form,
        errors=errors,
        problems=problems(request.workspace.catalog),
        failure=health.last_failure(request.workspace.project),
    )


def save(request: PageRequest) -> Response:
    """Save all settings or none.

    Only what was changed on the page is written. The rest goes on following the user's own settings, and keeps
    whatever it was set to since the page was opened.
    """
    form, current = request.form, request.workspace.settings
    if refused := [name for name in form if name.removeprefix("was_") not in _LABELS]:
        return show(request, {"": f"`{refused[0][:80]}` cannot be changed from this page. Use `dotmem config`."}, 403)
    changed, errors = {}, {}
    for name in (name for name in _LABELS if name in form and form[name] != form.get(f"was_{name}")):
        try:
            changed[name] = _checked(request, name, form[name])
        except InputError as error:
            errors[name] = str(error).replace(f"`{name}`", _LABELS[name])
    changed = {name: value for name, value in changed.items() if value != getattr(current, name)}
    ages = {name: changed.get(name, getattr(current, name)) for name in ("summarize_after_days", "distill_after_days")}
    if changed.keys() & ages and ages["distill_after_days"] < ages["summarize_after_days"]:
        first, second = (_LABELS[name] for name in ages)
        errors[[name for name in ages if name in changed][-1]] = f"{second} cannot be less than {first}."
    if errors:
        return show(request, errors, 400)
    for name, value in changed.items():
        set_value(name, value, request.workspace.project)
    warnings = filter(None, (warning_for(name, value) for name, value in changed.items()))
    message = " ".join(["Settings saved.", *warnings]) if changed else "Nothing was changed."
    return request.finished(Outcome(message), "/settings")


def _checked(request: PageRequest, name: str, typed: str) -> Any:
    value = settings.parse(name, typed)
    if isinstance(value, tuple):
        check_types(value, request.workspace.catalog.type_counts())
    elif name == "context_tokens" and int(value) > CLIENT_CAP:
        raise InputError(f"`{name}` can be {CLIENT_CAP:,} at most, since agents cut off what is longer.")
    return value

"""The privacy gate, applied to a batch of raw events."""

import os
import re
from collections.abc import Callable, Sequence

from dotmem.capture.event import EDIT, OTHER, RUN, TOOL, Event
from dotmem.privacy import shell, tags
from dotmem.privacy.echoes import Echoes
from dotmem.privacy.gate import Gate
from dotmem.privacy.output import DROPPED, split_secret_files
from dotmem.privacy.values import REDACTED
from dotmem.text import printable

_INJECTED = ("hook_context", "system-reminder", "dotmem-memory")


def screen(events: Sequence[Event], gate: Gate, echoes: Echoes | None = None) -> list[Event]:
    """The same events, fit to be shown to a model or written into a note.

    Two passes, because an agent repeats what it has seen: a value is known for a secret in one place, and taken out
    of every other.
    """
    echoes = echoes or Echoes(gate)
    copies: set[str] = set()
    redacted = [_redact(_drop_files(_clean(event), gate, echoes, copies), gate, echoes) for event in events]
    return [_map_texts(event, echoes.remove) for event in redacted]


def _map_texts(event: Event, change: Callable[[str], str]) -> Event:
    texts = {name: change(getattr(event, name)) for name in ("text", "output", "tool", "branch")}
    return event.replace(**texts, paths=[change(path) for path in event.paths])


def _clean(event: Event) -> Event:
    return _map_texts(event, lambda text: _strip_injected(printable(text)))


def _strip_injected(text: str) -> str:
    """An unclosed tag opens a frame only at the start of a line. Elsewhere someone is talking about it."""
    for name in _INJECTED:
        if name in text:
            kept, done = [], 0
            for start, end in tags.spans(text, name):
                if end < len(text) or text.count(name, start) > 1 or text[start - 1 : start] in ("", "\n"):
                    kept.append(text[done:start])
                    done = end
            text = ("".join(kept) + text[done:]).strip() if kept else text
    return text


def _redact(event: Event, gate: Gate, echoes: Echoes) -> Event:
    def redact(text: str) -> str:
        text, findings = gate.split(text)
        echoes.add_findings(findings)
        return text

    return _map_texts(event, redact)


def _drop_files(event: Event, gate: Gate, echoes: Echoes, copies: set[str]) -> Event:
    """`copies` holds the paths that this batch's commands have copied secret files to."""

    def locate(path: str) -> str:
        return os.path.normpath(os.path.join(event.cwd, os.path.expanduser(path)))

    def is_secret(path: str) -> bool:
        if gate.is_secret_file(path) or (full := locate(path)) in copies:
            return True
        # In `~/.docker`, the name `config.json` is enough.
        return os.path.isfile(full) and gate.is_secret_file(os.path.realpath(full))

    def drop(text: str) -> str:
        echoes.add_file(text)
        return DROPPED if text else ""

    def drop_parts(text: str) -> str:
        kept, dropped = split_secret_files(is_secret, text)
        echoes.add_file(dropped)
        return kept

    text, output = event.text, event.output
    if event.kind != TOOL:
        return event.replace(text=drop_parts(text))
    named = any(map(is_secret, event.paths))
    if event.action == RUN:
        use = shell.examine(text, event.cwd, is_secret)
        if use.copy:
            copies.add(locate(use.copy))
        if use.writes:
            echoes.add_file(text.replace(use.writes, ""))
            text = f"{use.writes}: {DROPPED}"
        if use.prints_environment:
            echoes.add_findings(gate.find(output))
            output = shell.redact_environment(output)
        if use.prints_secret and output:
            echoes.add_file(output)
            output = REDACTED
        named = named or use.prints_file
    elif event.action == OTHER and (path := next(filter(is_secret, _input_values(text)), "")):
        echoes.add_file(text.replace(path, "").replace("\\n", "\n"))
        text, named = f"{path}: {DROPPED}", True
    elif named and event.action in (EDIT, OTHER):
        text = drop(text)
    return event.replace(text=drop_parts(text), output=drop(output) if named else drop_parts(output))


def _input_values(text: str) -> list[str]:
    """What may be paths in a tool's input, be that JSON or `name=value`. A mention in a sentence is not one."""
    quoted = re.findall(r"""["']([^"'\n]{1,500})["']""", text)
    bare = re.findall(r"(?m)(?:^|[=:] ?)([^\s\"',=]{1,500}+)(?=,|$| \w+=)", text)
    return [value for value in quoted + bare if " " not in re.split(r"[/\\]", value)[-1]]

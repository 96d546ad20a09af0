"""Makes raw events fit to be stored."""

import os
import re
from collections.abc import Callable, Sequence

from dotmem.capture import output
from dotmem.events.event import EDIT, OTHER, TOOL, Event
from dotmem.events.lengths import MAX_TEXT, bounded
from dotmem.privacy import commands, rules, shell, tags
from dotmem.privacy.output import DROPPED, split_secret_files
from dotmem.privacy.redactor import PRIVATE, Finding, Redactor, without_guesses
from dotmem.privacy.seen_secrets import SeenSecrets
from dotmem.privacy.values import REDACTED, blank_out
from dotmem.text import clip, printable

_INJECTED = ("hook_context", "system-reminder", "dotmem-memory", "oai-mem-citation")


def redact_events(events: Sequence[Event], redactor: Redactor, seen: SeenSecrets | None = None) -> list[Event]:
    """Return the same events without their secrets, and with only the essentials of their output.

    It takes two passes, because an agent repeats what it has seen: a value is known for a secret in one place, and
    taken out of every other. That is why output is searched for secrets before it is thrown away.
    """
    seen = seen or SeenSecrets(redactor)
    first_pass = _FirstPass(redactor, seen)
    events = [event if event.redacted else first_pass.redact(event) for event in events]

    def without_repeats(text: str) -> str:
        cut = seen.remove(text)
        return text if cut == text else redactor.redact(cut)  # A cut can give its neighbours a new meaning.

    return [map_texts(event, without_repeats) for event in events]


def map_texts(event: Event, change: Callable[[str], str]) -> Event:
    """Return the event with each of its texts changed."""
    texts = {}
    for name in ("text", "output", "tool", "branch"):
        if (text := getattr(event, name)) and (changed := change(text)) != text:
            texts[name] = changed
    paths = [change(path) for path in event.paths]
    return event.replace(**texts, paths=paths) if texts or paths != event.paths else event


def _clean(event: Event) -> Event:
    return map_texts(event, lambda text: _strip_injected(printable(bounded(text))))


def _strip_injected(text: str) -> str:
    """Return the text without what hooks and the agent's host put into it.

    An unclosed tag counts only at the start of a line. Elsewhere, someone is talking about it.
    """
    for name in _INJECTED:
        if name not in text:
            continue
        kept = []
        done = 0
        for start, end in tags.spans(text, name):
            is_closed = end < len(text) or text.count(name, start) > 1
            starts_line = text[start - 1 : start] in ("", "\n")
            if is_closed or starts_line:  # Otherwise someone is talking about the tag.
                kept.append(text[done:start])
                done = end
        if kept:
            text = ("".join(kept) + text[done:]).strip()
    return text


class _FirstPass:
    """Takes out what each event shows to be secret, and tells `seen` of it."""

    def __init__(self, redactor: Redactor, seen: SeenSecrets) -> None:
        self._redactor = redactor
        self._seen = seen
        self._copies: set[str] = set()  # The paths that these commands have copied secret files to.
        self._secret_files: dict[tuple[str, str], bool] = {}  # by folder and path
        self._cwd = ""

    def redact(self, event: Event) -> Event:
        self._cwd = event.cwd
        event = _clean(event.replace(output=output.to_search(event), redacted=True))
        if event.is_by_person:
            event = event.replace(text=self._without_private_spans(event.text))
        elif output.is_command(event):
            event = self._redact_command(event)
        elif event.kind == TOOL:
            event = self._redact_tool(event)
        event = event.replace(text=self._without_files(event.text), output=self._without_files(event.output))
        event = map_texts(event, self._redact_text)
        if event.kind != TOOL:
            return event.replace(text=clip(self._without_likely_passwords(event.text), MAX_TEXT))
        text = "" if event.action == EDIT else without_guesses(event.text)  # Only an edit's path is kept.
        return event.replace(text=clip(text, MAX_TEXT), output=output.essentials(event))

    def _redact_text(self, text: str) -> str:
        redacted, findings = self._redactor.redact_and_report(text)
        self._seen.add_findings(findings)
        return redacted

    def _without_likely_passwords(self, text: str) -> str:
        spans = []
        for start, end, _ in rules.GUESSED_IN_PROSE.find(text):
            value = text[start:end]
            if not self._redactor.is_allowed(value):
                spans.append((start, end))
                self._seen.add_findings([Finding("password", 1, value)])
        return blank_out(text, spans)

    def _without_private_spans(self, text: str) -> str:
        """Cut a prompt at a `<private>` tag that reads like a mere mention, since nobody can be asked what it meant."""
        for start, end in tags.spans(text, "private"):
            if tags.is_mention(text, start, end):
                self._seen.add_findings([Finding(PRIVATE, 1, text[start:end])])
                return text[:start]
        return text

    def _without_files(self, text: str) -> str:
        kept, dropped = split_secret_files(self._is_secret_file, text)
        if dropped:
            self._seen.add_file(dropped)
        return kept

    def _locate(self, path: str) -> str:
        if "\0" in path:
            return ""
        return os.path.normpath(os.path.join(self._cwd, os.path.expanduser(path)))

    def _is_secret_file(self, path: str) -> bool:
        if self._copies and self._locate(path) in self._copies:
            return True
        key = self._cwd, path
        if key not in self._secret_files:
            self._secret_files[key] = self._redactor.is_secret_file(path) or self._leads_to_secret_file(path)
        return self._secret_files[key]

    def _leads_to_secret_file(self, path: str) -> bool:
        """Return whether its real path is secret, as a link to `.env` or `config.json` in `~/.docker` is."""
        full = self._locate(path)
        return os.path.isfile(full) and self._redactor.is_secret_file(os.path.realpath(full))

    def _redact_command(self, event: Event) -> Event:
        script = event.text
        redacted = self._redact_text(script)
        if any(tags.spans(script, "private")):  # The parser would take the tags for redirections.
            script = redacted
        verdict = shell.examine(script, event.cwd, self._is_secret_file)
        self._copies.update(map(self._locate, verdict.copies))
        self._seen.add_passwords("\n".join(verdict.removed))
        if verdict.touches_file:
            self._seen.add_file("\n".join([event.output, *(text for text in verdict.removed if "=" in text)]))
        elif verdict.hides_output and len(event.output.split()) == 1:
            self._seen.add_file(event.output.strip("\"' \n"))
        if not verdict.hides_output:
            return event.replace(text=verdict.text)
        self._seen.add_passwords(event.output)
        return event.replace(text=verdict.text, output="\n".join(output.commit_lines(event)))

    def _redact_tool(self, event: Event) -> Event:
        text = event.text
        named = next(filter(self._is_secret_file, _input_values(text)), "") if event.action == OTHER else ""
        if named:
            self._seen.add_file(text.replace(named, "").replace("\\n", "\n"))
            text = f"{named}: {DROPPED}"
        elif any(map(self._is_secret_file, event.paths)):
            if text and event.action in (EDIT, OTHER):
                self._seen.add_file(text)
                text = DROPPED
        elif event.action == OTHER and commands.names_credential(event.tool):  # such as mcp__vault__write_secret
            self._seen.add_passwords(f"{text}\n{event.output}")
            return event.replace(text=REDACTED, output="")
        else:
            return event
        self._seen.add_file(event.output)
        return event.replace(text=text, output="")


def _input_values(text: str) -> list[str]:
    """Return what may be paths in a tool's input, be that JSON or `name=value`. A mention in a sentence is not one."""
    quoted = re.findall(r"""["']([^"'\n]{1,500})["']""", text)
    bare = re.findall(r"(?m)(?:^|[=:] ?)([^\s\"',=]{1,500}+)(?=,|$| \w+=)", text)
    return [value for value in quoted + bare if " " not in re.split(r"[/\\]", value)[-1]]

"""One run of a hook: write the event down, wake the worker if a turn is over, and say what memory has to say.

After a tool call this usually ends within a few milliseconds, which is less than `re`, `json` or `typing` takes to
load. So what only some events need is imported where it is used, and `tests/hook/test_imports.py` keeps it so.
"""

import os
import sys
import time

from dotmem import processes, quickjson, settings
from dotmem.agents.registry import DEFAULT, events_of, sender
from dotmem.errors import DotmemError
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.own import is_own
from dotmem.hook import compaction, occasions, off_record
from dotmem.hook.capturing import capture, list_if_left_out
from dotmem.project import registry as projects
from dotmem.project.registry import Project

MAX_PAYLOAD = 32_000_000
# Seconds that all of a hook's git calls may take together. Agents allow 30 at a start, and as little as 1.5 at the end.
GIT_TIME_AT_START = 10.0
GIT_TIME = 1.0


class Installation:
    """How this copy of dotmem was installed: as a package, unless the plugin says otherwise."""

    complete = True  # whether more than the standard library can be imported

    def command(self, *arguments: str) -> list[str]:
        return processes.dotmem_command(*arguments)

    def is_covered(self, registered_for: str, agent: str) -> bool:
        """Return True if another of dotmem's hooks gets the same event, and is the one to capture it."""
        if registered_for == agent:
            return False
        from dotmem.agents import hook_commands

        return hook_commands.has_own_hooks(agent)

    def at_start(self, agent: str, context: str) -> tuple[str, str]:
        """Return the text for the model, and a line for the user."""
        return context, ""


PACKAGE = Installation()


def main(arguments: list[str], installation: Installation = PACKAGE) -> None:
    agent, data = arguments[0], sys.stdin.buffer.read(MAX_PAYLOAD + 1)
    if os.environ.get("DOTMEM_INTERNAL"):  # dotmem's own model call
        return
    project = payload = event = None
    context = notice = ""
    try:
        payload = _parse(data)
        agent = sender(agent, payload)
        if installation.is_covered(arguments[0], agent):
            return  # or the event would be captured twice
        module = events_of(agent)
        started_in = os.environ.get(module.PROJECT_VARIABLE, "")
        if not (event := module.read(payload)):
            return
        event = event.replace(agent=agent, cwd=event.cwd or os.getcwd(), time=time.time())
        event.scripted = agent == "claude-code" and kinds.is_scripted(os.environ.get("CLAUDE_CODE_ENTRYPOINT", ""))
        processes.limit_time(GIT_TIME_AT_START if event.kind in (kinds.START, kinds.SUBAGENT_START) else GIT_TIME)
        if project := projects.find(event.cwd) or (projects.find(started_in) if started_in else None):
            event = off_record.marked(event)
            context, notice = handle(project, event, installation)
        elif event.kind == kinds.START and projects.lost(event.cwd):
            notice = projects.LOST
        else:
            notice = _first_use(started_in or event.cwd, event, installation)
    except Exception as error:
        expected = isinstance(error, ImportError) and not installation.complete  # recall waits for it; capture is done
        if not expected and (project := project or projects.find(os.getcwd())):
            from dotmem.project import health

            message = health.record(project, "A hook failed", error)
            # A failure that could not even be written down, as on a full disk, is told at once.
            if event and (event.kind == kinds.START or (event.kind == kinds.PROMPT and isinstance(error, OSError))):
                notice = message
    if project and event and _is_heard(event):
        notice = f"{off_record.take_notice(event, is_shown=_shows_notices(event))} {notice}".strip()
    if event and event.kind == kinds.START:
        context, news = installation.at_start(agent, context)
        notice = f"{notice} {news}".strip()
    if context or notice:
        sys.stdout.write(quickjson.dumps(module.reply(payload, context, notice and f"dotmem: {notice}")))
        sys.stdout.flush()


def _parse(data: bytes) -> dict[str, object]:
    if len(data) > MAX_PAYLOAD:
        while sys.stdin.buffer.read(1 << 20):  # the agent would fail on a closed pipe
            pass
        raise DotmemError(f"an event of more than {MAX_PAYLOAD:,} bytes was skipped")
    try:
        return dict(quickjson.loads(data.decode(errors="replace").removeprefix("\ufeff")).items())
    except (ValueError, AttributeError):
        raise DotmemError("its input was not a JSON object") from None


def _is_heard(event: Event) -> bool:
    """Return True if the agent gives its model what a hook answers to this kind of event."""
    return (event.action or event.kind) not in getattr(events_of(event.agent or DEFAULT), "DEAF_TO", ())


def _shows_notices(event: Event) -> bool:
    return getattr(events_of(event.agent or DEFAULT), "SHOWS_NOTICES", True)


def _first_use(folder: str, event: Event, installation: Installation) -> str:
    """Handle an event in a project with no store, and return a line for the user."""
    config = settings.load()
    if not config.auto_init:
        return ""
    from dotmem.project import auto_init, health, wake

    if not (project := auto_init.claim(folder)):
        return ""
    if config.observer != "off":
        capture(project, off_record.marked(event), installation.command)
    if event.kind != kinds.START:
        return ""
    notice = health.take_notice(project) or f"auto_init is on, so this project gets a memory in {project.store.path}."
    wake.wake_worker(project, installation.command)
    return notice


def handle(project: Project, event: Event, installation: Installation = PACKAGE) -> tuple[str, str]:
    """Return text for the model, and a line for the user."""
    if event.kind in (kinds.START, kinds.PROMPT, kinds.ANSWER):
        from dotmem.llm import accounts

        accounts.record(project, event)
    try:
        config = settings.load(project.key)
    except DotmemError:  # the worker will wait for valid settings; the event must not be lost meanwhile
        capture(project, event, installation.command)
        raise
    config.notices = config.notices and _shows_notices(event)
    if event.kind in (kinds.START, kinds.SUBAGENT_START):
        from dotmem.hook import start
        from dotmem.project import wake

        context, notice, has_work = start.start_session(project, config, event)
        if has_work:
            wake.wake_worker(project, installation.command)
        habit = occasions.habit(project, config, event) if start.has_room(context, config) else ""
        return "\n".join(filter(None, (context, habit))), notice
    list_if_left_out(project, config, event)
    if config.observer != "off":
        capture(project, event, installation.command)
    if is_own(event):
        return "", ""
    is_heard = _is_heard(event)
    briefing = ""
    if compaction.is_newly_compacted(project, event, is_heard=is_heard):
        from dotmem.hook import start

        briefing = start.brief_again(project, config, event)
    context, notice = _recall(project, config, event, is_heard=is_heard)
    return "\n".join(filter(None, (briefing, context))), notice


def _recall(project: Project, config: settings.Settings, event: Event, *, is_heard: bool) -> tuple[str, str]:
    """Return what an event calls to mind: text for the model, and a line for the user."""
    reminder = occasions.remind(project, config, event, is_heard=is_heard) if config.just_in_time else None
    habit = occasions.habit(project, config, event) if is_heard else ""
    if not (reminder or (is_heard and event.kind == kinds.PROMPT)):
        return habit, ""
    from dotmem.hook import late_handoff, notices
    from dotmem.project import terminals

    context = "\n".join(filter(None, (reminder.text, habit))) if reminder else ""
    sentences = [notices.recalled(reminder.shown)] if reminder and reminder.shown and config.notices else []
    if event.kind == kinds.PROMPT:
        terminals.record(project, event.session)
        context = "\n".join(filter(None, (late_handoff.take(project, config, event), context)))
        if config.notices:
            sentences.append(notices.take_saved(project, config))
    return context, " ".join(filter(None, sentences))

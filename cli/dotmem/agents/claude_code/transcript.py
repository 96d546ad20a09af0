"""Reads Claude Code's transcripts: the events that its hooks would have reported, and the words that they would not."""

import re
from collections.abc import Iterator
from pathlib import Path

from dotmem.agents.claude_code import events as hook_events
from dotmem.agents.claude_code import setup
from dotmem.agents.claude_code.auto_memory import slug
from dotmem.agents.claude_code.branches import Branches
from dotmem.agents.transcripts import Position, RawTurn, Reading, Row, Transcript, first_rows, seconds, tables
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.payload import flatten, string, table

_AGENT = "claude-code"
_INTERRUPTED = "[Request interrupted"
_REJECTED = "The user doesn't want to"
_REASON = re.compile(r"the user said:\s*(.*?)(?:\n\nNote: The user's next message.*)?\Z", re.DOTALL)
_NOTIFICATION = "<task-notification>"
# What a local command printed, and what the client tells the model about attachments.
_NOT_WORDS = ("<local-command-", "Caveat: The messages below", "[Image")
# What the client adds to a subagent's report, or says in place of one.
_NOT_REPORTS = ("agentId: ", "Async agent launched", "Spawned successfully")


def home() -> Path:
    """Return the folder that holds the transcripts of all projects."""
    return setup.home() / "projects"


def likely_of(root: str) -> Iterator[Path]:
    """Yield the files under `home()` that may be transcripts of the project at `root`."""
    return home().glob(f"{slug(root)}*/*.jsonl")


def within(folder: Path) -> list[Path]:
    """Return the files that may be transcripts, in one project's folder or in the folder of all projects."""
    return sorted([*folder.glob("*.jsonl"), *folder.glob("*/*.jsonl")])


def identify(path: Path) -> Transcript | None:
    """Return what a file of JSON lines is a transcript of, or None if it is not one of Claude Code's."""
    created = 0.0
    for row in first_rows(path):
        time = seconds(row.get("timestamp"))
        created = created or time
        session = string(row.get("sessionId"))
        if time and session and _is_message(row):
            return Transcript(path, session, string(row.get("cwd")), time, bool(row.get("isSidechain")), created)
    return None


def read(transcript: Transcript, start: Position) -> Reading:
    """Return a session's turns from `start` on, each with what its subagents did meanwhile."""
    reading = _Reader(transcript, start).read()
    if not transcript.with_subagents:
        return reading
    of_subagents: list[Event] = []
    for path in sorted(transcript.path.with_suffix("").glob("subagents/**/*.jsonl")):
        if path.stat().st_mtime >= start.time and not path.name.startswith("agent-acompact"):
            subagent = _Reader(transcript._replace(path=path, of_subagent=True), Position()).read()
            reading.damaged += subagent.damaged
            of_subagents += [event for turn in subagent.turns for event in turn.events if event.time > start.time]
    _interleave(reading.turns, of_subagents)
    return reading


def _interleave(turns: list[RawTurn], of_subagents: list[Event]) -> None:
    """Put each event of a subagent in the first turn that ended after it. Those that came later make a last turn."""
    waiting = sorted(of_subagents, key=lambda event: event.time)
    for turn in turns:
        end = turn.end
        meanwhile = [event for event in waiting if event.time <= end]
        if meanwhile:
            del waiting[: len(meanwhile)]
            turn.events = sorted([*meanwhile, *turn.events], key=lambda event: event.time)
    if waiting and turns:
        turns.append(RawTurn(f"after {turns[-1].key}", turns[-1].position, waiting, start=turns[-1].start))


def _is_message(row: Row) -> bool:
    return row.get("type") in ("user", "assistant") and isinstance(row.get("message"), dict)


def _blocks(content: object) -> list[Row]:
    return tables(content) if isinstance(content, list) else [{"type": "text", "text": content}]


def _texts(content: object) -> list[str]:
    texts = [string(block.get("text")).strip() for block in _blocks(content) if block.get("type") == "text"]
    return [text for text in texts if text]


def _inside(tag: str, text: str) -> str:
    """Return what is between a pair of tags, or nothing."""
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()


class _Reader:
    """Reads one file, which is a session's own or a subagent's."""

    def __init__(self, transcript: Transcript, start: Position) -> None:
        self._transcript = transcript
        self._start = start
        self._reading = Reading(_AGENT, transcript, start)
        self._branches = Branches(self._reading)
        self._open_calls: dict[str, Row] = {}  # The tool calls whose results are still to come.
        self._queue: list[str] = []  # What the person has typed while the agent was working.
        self._last_delivered = ""
        self._own_command: Event | None = None  # The last command that the person ran with `!`.

    def read(self) -> Reading:
        reading = self._reading
        for row in reading.rows(self._transcript.path, self._start.offset):
            time = seconds(row.get("timestamp"))
            self._branches.add(row)
            if not time or row.get("isCompactSummary") or row.get("isApiErrorMessage"):
                continue
            reading.time = time
            reading.cwd = string(row.get("cwd")) or reading.cwd
            reading.branch = string(row.get("gitBranch")) or reading.branch
            if entry_point := string(row.get("entrypoint")):
                reading.scripted = kinds.is_scripted(entry_point)
            if row.get("isSidechain") or self._transcript.of_subagent:
                self._subagent_row(row)
            elif _is_message(row):
                self._message(row)
            elif row.get("type") == "queue-operation":
                self._queue_operation(string(row.get("operation")), "\n".join(_texts(row.get("content"))))
            elif table(row.get("attachment")).get("type") == "queued_command":
                self._queued(row["attachment"])
        return reading

    def _message(self, row: Row) -> None:
        message = row["message"]
        texts = _texts(message.get("content"))
        blocks = _blocks(message.get("content"))
        if row["type"] == "assistant" and message.get("model") != "<synthetic>":
            final = {"tool_use": False, "end_turn": True}.get(string(message.get("stop_reason")))
            self._reading.agent_says("\n".join(texts), final=final)
        if any(block.get("type") == "tool_use" and block.get("name") for block in blocks):
            self._reading.agent_goes_on()
        self._tools(row, blocks, subagent="")
        if row["type"] != "user" or not texts:
            return
        results = [block for block in blocks if block.get("type") == "tool_result"]
        if any(each.get("type") == "tool_reference" for result in results for each in tables(result.get("content"))):
            return  # The client says that it has loaded a tool.
        if results:  # The person commented while allowing a call.
            self._deliver("\n".join(text for text in texts if not text.startswith((_INTERRUPTED, *_NOT_WORDS))))
        elif row.get("isMeta"):
            self._added_by_client(row, "\n".join(texts))
        else:
            self._user_text(row, texts)

    def _subagent_row(self, row: Row) -> None:
        """Add a subagent's tool calls and its report. Its other words are between it and the agent."""
        if not _is_message(row):
            return
        subagent = string(row.get("agentId")) or "subagent"
        message = row["message"]
        self._tools(row, _blocks(message.get("content")), subagent)
        if row["type"] == "assistant" and message.get("stop_reason") == "end_turn":
            self._report(subagent, "\n".join(_texts(message.get("content"))))

    def _user_text(self, row: Row, texts: list[str]) -> None:
        reading = self._reading
        text = "\n".join(each for each in texts if not each.startswith("<ide_"))
        if text.startswith(_NOT_WORDS[:2]):
            return
        if text.startswith(_INTERRUPTED):
            reading.agent_goes_on()
            reading.add(Event(kinds.ABORT))
            return
        if text.startswith(("<bash-stdout>", "<bash-stderr>")):
            if self._own_command:
                self._own_command.output = f"{_inside('bash-stdout', text)}\n{_inside('bash-stderr', text)}"
            return

        self._open_turn(row)
        for each in texts:
            if each.startswith("<ide_"):
                reading.say(kinds.HOST, each)
        if text.startswith("<bash-input>"):
            command = _inside("bash-input", text)
            event = Event(kinds.TOOL, tool="Bash", action=kinds.OTHER, text=command, speaker=kinds.PERSON)
            self._own_command = reading.add(event)
        elif text.startswith(_NOTIFICATION):
            self._notification(text)
        elif text.startswith(("<command-name>", "<command-message>")):
            typed = f"{_inside('command-name', text)} {_inside('command-args', text)}".strip()
            if text.startswith("<command-name>"):  # It is one of the client's own, of which hooks are not told.
                reading.say(kinds.PERSON, typed)
            else:
                reading.add(Event(kinds.PROMPT, text=typed))
        elif table(row.get("origin")).get("kind", "human") != "human":
            reading.say(kinds.HOST, text)
        elif text:
            reading.add(Event(kinds.PROMPT, text=text))

    def _open_turn(self, row: Row) -> None:
        self._branches.open_turn(row)
        self._reading.open_turn(string(row.get("uuid")), hook_id=string(row.get("promptId")))
        self._last_delivered = ""

    def _added_by_client(self, row: Row, text: str) -> None:
        if text.startswith(_NOT_WORDS):
            return
        if row.get("promptSource") == "system":
            self._open_turn(row)
            self._reading.say(kinds.HOST, text, kinds.SCHEDULED)
            return
        if text.startswith("Stop hook feedback"):  # The agent had answered, and is made to go on.
            self._open_turn(row | {"promptId": ""})
        self._reading.say(kinds.HOST, text, kinds.INSTRUCTIONS)

    def _notification(self, text: str) -> None:
        if report := _inside("result", text):
            self._report(_inside("task-id", text.partition("<result>")[0]), report)
        else:
            self._reading.say(kinds.HOST, _inside("summary", text), "task notification")

    def _report(self, subagent: str, text: str) -> None:
        if text:
            self._reading.add(Event(kinds.REPORT, text=text, subagent=subagent))

    def _queue_operation(self, operation: str, text: str) -> None:
        """Follow the queue, since older versions record in no other way that a message reached the agent mid-turn.

        One that is dequeued starts a turn, and has a row of its own. One that is removed was delivered.
        """
        if operation == "enqueue":
            if text.startswith(_NOTIFICATION) and "<result>" in text:
                self._notification(text)
            elif text and not text.startswith((_NOTIFICATION, '{"task_id"')):
                self._queue.append(text)
        elif operation == "popAll":  # The person took them back.
            self._queue.clear()
        elif self._queue and (not text or text in self._queue):
            oldest = self._queue.pop(self._queue.index(text) if text else 0)
            if operation == "remove" and not oldest.startswith("/"):  # A command is run later, and has a row then.
                self._deliver(oldest)

    def _queued(self, attachment: Row) -> None:
        text = "\n".join(_texts(attachment.get("prompt")))
        is_by_person = table(attachment.get("origin")).get("kind", "human") == "human" and not attachment.get("isMeta")
        if is_by_person or text.startswith(_NOTIFICATION):
            self._deliver(text)
        else:
            self._reading.say(kinds.HOST, text, kinds.MEANWHILE)

    def _deliver(self, text: str) -> None:
        """Add a message that came in the middle of a turn, which both the queue and an attachment may tell of."""
        if text.startswith(_NOTIFICATION):
            self._notification(text)
        elif text != self._last_delivered:
            self._last_delivered = text
            self._reading.say(kinds.PERSON, text, kinds.MEANWHILE)

    def _tools(self, row: Row, blocks: list[Row], subagent: str) -> None:
        for block in blocks:
            if block.get("type") == "tool_use":
                self._open_calls[string(block.get("id"))] = block
        results = [block for block in blocks if block.get("type") == "tool_result"]
        for result in results:
            call = self._open_calls.pop(string(result.get("tool_use_id")), None)
            if call:
                # With several results in a row, there is no telling which of them its details belong to.
                details = row.get("toolUseResult") if len(results) == 1 else None
                self._tool_result(call, result, details, subagent)

    def _tool_result(self, call: Row, result: Row, details: object, subagent: str) -> None:
        tool = string(call.get("name"))
        shown = flatten(result.get("content"))
        failed = bool(result.get("is_error"))
        if failed and shown.startswith(_REJECTED):
            if tool == "ExitPlanMode":
                self._reading.say(kinds.AGENT, string(table(call.get("input")).get("plan")), "proposed plan")
            if reason := _REASON.search(shown):
                self._reading.say(kinds.PERSON, reason[1], "rejecting a tool call")
            return
        if tool in ("Agent", "Task") and not failed and not subagent:
            texts = _texts(table(details).get("content") or result.get("content"))
            report = "\n".join(text for text in texts if not text.startswith(_NOT_REPORTS))
            self._report(string(table(details).get("agentId")), report)
        payload = {
            "hook_event_name": "PostToolUseFailure" if failed else "PostToolUse",
            "agent_id": subagent,
            "tool_name": tool,
            "tool_input": call.get("input"),
            "tool_response": details or shown,
            "error": shown,
            # A command that was refused never ran, so it did not fail, and hooks are not told of it.
            "is_interrupt": failed and tool == "Bash" and not shown.startswith("Exit code"),
        }
        if event := hook_events.read(payload):
            self._reading.add(event)

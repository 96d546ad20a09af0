"""Claude Code's side of a session with its transcript: each step writes rows, and fires the hooks that it would."""

import json
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path

from dotmem.agents.claude_code import transcript
from dotmem.importers.source import Job
from dotmem.notes import conversation
from dotmem.operations.import_notes import import_notes
from dotmem.privacy.redactor import Redactor
from support.world import Shop

REJECTED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


class Talk:
    """`live` says whether hooks fire, `readable` whether they name the transcript, and `ids` whether turns have ids."""

    def __init__(self, shop, name="talk", *, live=True, readable=True, ids=True):
        self.shop, self.name, self.live, self.ids = shop, name, live, ids
        self.path = transcript.home() / transcript.slug(str(shop.root)) / f"{name}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.hooks = shop.session(name, **({"transcript_path": str(self.path)} if readable else {}))
        self.turn = {}
        self.leaf = None  # the id of the row that the next one follows

    def row(self, kind, content=None, *, file=None, message=(), **fields):
        time.sleep(0.002)
        row = {"type": kind, "uuid": str(uuid.uuid4()), "timestamp": datetime.now(UTC).isoformat()}
        row |= {"sessionId": self.name, "cwd": str(self.shop.root), "gitBranch": "main"}
        if not file:
            row["parentUuid"], self.leaf = self.leaf, row["uuid"]
        if kind in ("user", "assistant"):
            row |= {"message": {"content": content, **dict(message)}, **(self.turn if kind == "user" else {})}
        elif content:
            row["content"] = content
        with (file or self.path).open("a") as written:
            written.write(json.dumps(row | fields) + "\n")
        return self

    def fire(self, event, **fields):
        if self.live:
            self.hooks.send(event, **fields)
        return self

    def prompt(self, text, written=None, **fields):
        if self.ids:
            self.turn = {"promptId": str(uuid.uuid4())}
            self.hooks.fields["prompt_id"] = self.turn["promptId"]
        return self.fire("UserPromptSubmit", prompt=text).row("user", written or text, **fields)

    def says(self, text):
        return self.row("assistant", [{"type": "text", "text": text}])

    def tool(self, name, given, output="", *, details=None, failed=False, **where):
        call = str(uuid.uuid4())
        self.row("assistant", [{"type": "tool_use", "id": call, "name": name, "input": given}], **where)
        result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
        self.row("user", [result], toolUseResult=details, **where)
        if output.startswith(REJECTED):
            return self
        outcome = {"error": output} if failed else {"tool_response": details or output}
        event = "PostToolUseFailure" if failed else "PostToolUse"
        return self.fire(event, tool_name=name, tool_input=given, agent_id=where.get("agentId"), **outcome)

    def run(self, command, output="", *, failed=False):
        return self.tool("Bash", {"command": command}, f"Exit code 1\n{output}" if failed else output, failed=failed)

    def edit(self, path, **where):
        given = {"file_path": str(self.shop.root / path), "old_string": "a", "new_string": "b"}
        return self.tool("Edit", given, **where)

    def queue(self, text):
        """The person types while the agent works, and it is handed the message with its next tool result."""
        self.row("queue-operation", text, operation="enqueue").row("queue-operation", operation="remove")
        return self.row("attachment", attachment={"type": "queued_command", "prompt": text})

    def subagent(self, name, path, report):
        """A subagent edits a file, and reports."""
        file = self.path.with_suffix("") / f"subagents/agent-{name}.jsonl"
        file.parent.mkdir(parents=True, exist_ok=True)
        where = {"file": file, "isSidechain": True, "agentId": name}
        self.row("user", "The agent's task for it", **where).edit(path, **where)
        self.row("assistant", report, message={"stop_reason": "end_turn"}, **where)
        self.fire("SubagentStop", agent_id=name, agent_type="general-purpose", last_assistant_message=report)
        details = {"agentId": name, "content": [{"type": "text", "text": report}]}
        return self.tool("Agent", {"prompt": "The agent's task for it"}, f"[Hand-back] {report}", details=details)

    def answer(self, text, *, wait=True):
        self.says(text).fire("Stop", last_assistant_message=text)
        if wait and self.live:
            self.shop.settle()
        return self


def bring(shop, path, **options):
    with shop.workspace() as workspace:
        return import_notes(path, Job(workspace, Redactor(), **options))


def files(shop):
    """Return the bytes of each conversation, by its path."""
    folder = Path(shop.project.state.conversations)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in sorted(folder.glob("2*/*.md"))}


def parts(shop):
    return [part for path, data in files(shop).items() for part in conversation.read(data, path).parts]


def said(shop):
    """Return who spoke and what they said, for every part of every conversation."""
    return [(part.label, part.text) for part in parts(shop)]


def imported_files(shop, path):
    """Return the conversations that a new memory gets from a project's transcripts."""
    other = Shop(shop.root.parent / "imported").init()
    bring(other, path, names=(shop.root.name,))
    return files(other)

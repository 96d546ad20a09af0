"""Replays a Claude Code transcript through the real hook, and grows the transcript's file as the client would."""

import json
import re

NOT_RUN = ("<tool_use_error>", "The user doesn't")  # no hook fires for a tool call with such a result
NOT_PROMPTS = ("[Request interrupted", "<local-command", "<bash-")
SLASH_COMMAND = re.compile(r"<command-name>(.*?)</command-name>(?:.*?<command-args>(.*?)</command-args>)?", re.DOTALL)


def text_of(content):
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content or () if block.get("type") == "text")


def content_of(row):
    """Return a message's content, or None if the row is not a message of the main conversation."""
    if row.get("type") in ("user", "assistant") and not (row.get("isMeta") or row.get("isSidechain")):
        return row["message"].get("content")
    return None


def as_typed(prompt):
    command = SLASH_COMMAND.search(prompt) if prompt.startswith("<command-") else None
    return " ".join(command.groups("")).strip() if command else prompt


def steps(rows):
    """Yield ("row", row) where the client writes one, and an event's name and fields where it runs a hook."""
    calls = {}
    answer = ""
    yield "SessionStart", {"source": "startup"}
    for row in rows:
        content = content_of(row)
        text = text_of(content).strip()
        if text and row["type"] == "user":
            if answer and not text.startswith("[Request interrupted"):
                yield "Stop", {"last_assistant_message": answer}
            answer = ""
            if row.get("isCompactSummary"):
                yield "PreCompact", {"trigger": "auto"}
                yield "SessionStart", {"source": "compact"}
            elif not text.startswith(NOT_PROMPTS):
                yield "UserPromptSubmit", {"prompt": as_typed(text)}
        elif text and not row.get("isApiErrorMessage"):
            answer = text
        yield "row", row
        for block in content if isinstance(content, list) else ():
            if block.get("type") == "tool_use":
                answer = ""
                calls[block["id"]] = block
            elif block.get("type") == "tool_result" and block["tool_use_id"] in calls:
                yield from tool_steps(calls.pop(block["tool_use_id"]), block, row)
    if answer:
        yield "Stop", {"last_assistant_message": answer}
    yield "SessionEnd", {"reason": "other"}


def tool_steps(call, result, row):
    fields = {"tool_name": call["name"], "tool_input": call["input"], "tool_use_id": call["id"]}
    output = text_of(result.get("content"))
    if not result.get("is_error"):
        yield "PostToolUse", fields | {"tool_response": row.get("toolUseResult") or output}
    elif not output.startswith(NOT_RUN):
        yield "PostToolUseFailure", fields | {"error": output}


def folder_of(rows):
    """Return the folder in which a session took place."""
    return min((row["cwd"] for row in rows if row.get("cwd")), key=len)


def replay(shop, name, rows, transcript):
    """Send a session through the hook as if it took place in the shop, and wait until it is written up."""
    rows = json.loads(json.dumps(rows).replace(folder_of(rows), str(shop.root)))
    session = shop.session(name, transcript_path=str(transcript))
    transcript.parent.mkdir(parents=True, exist_ok=True)
    with transcript.open("w") as file:
        for event, fields in steps(rows):
            if event == "row":
                print(json.dumps(fields), file=file, flush=True)
            else:
                session.send(event, **fields)
    shop.dotmem("flush")
    shop.settle()

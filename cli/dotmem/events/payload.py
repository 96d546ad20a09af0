"""What the readers of all agents' payloads share. No field is trusted to be there, or to have its usual type."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


Payload = dict[str, "Any"]

_BINARY_FIELDS = ("base64", "data", "blob")
_BINARY_TYPES = ("image", "audio", "base64")
_BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=-_\r\n"


def table(value: object) -> Payload:
    """Return the value if it is a JSON object, and an empty one otherwise."""
    return value if isinstance(value, dict) else {}


def string(value: object) -> str:
    """Return the value if it is a string, and an empty one otherwise."""
    return value if isinstance(value, str) else ""


def flatten(value: object, depth: int = 0) -> str:
    """Return the text in a tool's input or result, whatever its shape, without images."""
    if isinstance(value, str):
        return value
    if value is None or depth > 8:
        return ""
    if isinstance(value, list):
        return "\n".join(text for item in value if (text := flatten(item, depth + 1)))
    if not isinstance(value, dict):
        return str(value)
    if isinstance(value.get("text"), str) and value.keys().isdisjoint(_BINARY_FIELDS):
        return string(value["text"])
    texts = ((name, flatten(item, depth + 1)) for name, item in value.items() if not _is_binary(value, name))
    return "\n".join(f"{name}: {text}" for name, text in texts if text)


def _is_binary(fields: Payload, name: str) -> bool:
    """Return True if a field holds encoded bytes, such as an image. Tools also name ordinary arguments `data`."""
    value = fields[name]
    if name not in _BINARY_FIELDS or not isinstance(value, str):
        return False
    if name == "base64" or fields.get("type") in _BINARY_TYPES or ";base64," in value[:100]:
        return True
    has_media_type = "mimeType" in fields or "media_type" in fields
    return (has_media_type or len(value) >= 64) and not value[:1000].strip(_BASE64)


def change(old: object, new: object) -> str:
    """Return an edit as lines: `-` before each that was removed, and `+` before each that was added."""
    before, after = string(old).splitlines(), string(new).splitlines()
    return "\n".join([*(f"-{line}" for line in before), *(f"+{line}" for line in after)])


def origin(payload: Payload, turn_field: str = "") -> Payload:
    """Return the fields of an event that say where it comes from, given a payload in Claude Code's form."""
    return {
        "session": string(payload.get("session_id")),
        "subagent": string(payload.get("agent_id")),
        "cwd": string(payload.get("cwd")),
        "turn": string(payload.get(turn_field)),
        "transcript": "" if payload.get("agent_id") else string(payload.get("transcript_path")),
    }


def context_reply(payload: Payload, context: str, notice: str) -> Payload:
    """Return a hook's answer in Claude Code's form, which other agents have adopted."""
    reply: Payload = {"systemMessage": notice} if notice else {}
    if context:
        reply["hookSpecificOutput"] = {"hookEventName": payload["hook_event_name"], "additionalContext": context}
    return reply


def relayed(context: str, notice: str) -> str:
    """Return the context with a request to pass on a notice, for an agent that shows the user none."""
    request = f"Tell the user this, in your next answer: {notice}" if notice else ""
    return "\n\n".join(filter(None, (context, request)))

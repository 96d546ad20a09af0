"""What the readers of all agents' payloads share. No field is trusted to be there, or to have its usual type."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Payload = dict[str, Any]

_BINARY = ("base64", "data", "blob")


def table(value: object) -> "Payload":
    return value if isinstance(value, dict) else {}


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def flatten(value: object, depth: int = 0) -> str:
    """The text in a tool's input or result, whatever its shape, without images."""
    if isinstance(value, str):
        return value
    if value is None or depth > 8:
        return ""
    if isinstance(value, list):
        return "\n".join(text for item in value if (text := flatten(item, depth + 1)))
    if not isinstance(value, dict):
        return str(value)
    if isinstance(value.get("text"), str):
        return string(value["text"])
    texts = ((name, flatten(item, depth + 1)) for name, item in value.items() if name not in _BINARY)
    return "\n".join(f"{name}: {text}" for name, text in texts if text)


def change(old: object, new: object) -> str:
    """An edit as the lines that went and the lines that came."""
    before, after = string(old).splitlines(), string(new).splitlines()
    return "\n".join([*(f"-{line}" for line in before), *(f"+{line}" for line in after)])


def context_reply(payload: "Payload", context: str, notice: str) -> "Payload":
    """Claude Code's form of a hook's answer, which other agents have adopted."""
    reply: Payload = {"systemMessage": notice} if notice else {}
    if context:
        reply["hookSpecificOutput"] = {"hookEventName": payload["hook_event_name"], "additionalContext": context}
    return reply

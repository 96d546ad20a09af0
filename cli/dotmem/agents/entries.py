"""The three things that dotmem puts in a settings file: a hook, an item of a list, and its MCP server.

A hook or a server that the user has tuned is still ours. Only its command is kept up to date.
"""

from typing import Any

from dotmem.agents.document import Document
from dotmem.agents.jsonc import Keys
from dotmem.agents.registration import Setting, is_our_hook, is_our_server

Entry = dict[str, Any]


def entry(setting: Setting) -> Entry:
    """What a receipt needs in order to find it again."""
    if not setting.listed:
        return {"kind": "server", "keys": list(setting.keys)}
    if any(map(is_our_hook, _hooks_of(setting.value))):
        return {"kind": "hook", "keys": list(setting.keys)}
    return {"kind": "item", "keys": list(setting.keys), "value": setting.value}


def _hooks_of(group: object) -> list[Any]:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return hooks if isinstance(hooks, list) else []


def _places(document: Document, entry: Entry) -> list[Keys]:
    keys, present = entry["keys"], document.get(entry["keys"])
    if entry["kind"] == "server":
        return [keys] if is_our_server(present) else []
    items = list(enumerate(present)) if isinstance(present, list) else []
    if entry["kind"] == "item":
        return [[*keys, at] for at, item in items if item == entry["value"]]
    return [
        [*keys, at, "hooks", within]
        for at, group in items
        for within, hook in enumerate(_hooks_of(group))
        if is_our_hook(hook)
    ]


def add(document: Document, setting: Setting, made: list[list[str]]) -> bool:
    """False if the user has their own. `made` gains the tables and lists that had to be created."""
    wanted = entry(setting)
    if not (places := _places(document, wanted)):
        return _insert(document, setting, made)
    if wanted["kind"] == "item":
        return False
    ours = setting.value["hooks"][0] if wanted["kind"] == "hook" else setting.value
    present = document.get(places[0])
    if present["command"] != ours["command"]:
        document.put(places[0], present | {"command": ours["command"]})
    return True


def _insert(document: Document, setting: Setting, made: list[list[str]]) -> bool:
    keys = list(setting.keys)
    there = next((depth for depth in range(len(keys)) if document.get(keys[: depth + 1]) is None), len(keys))
    if there == len(keys):
        if setting.listed:
            document.expect(keys, list)
            document.put([*keys, len(document.get(keys))], setting.value)
        return setting.listed
    document.expect(keys[:there], dict)
    value = [setting.value] if setting.listed else setting.value
    for key in reversed(keys[there + 1 :]):
        value = {key: value}
    document.put(keys[: there + 1], value)
    made += [keys[:depth] for depth in range(there + 1, len(keys) + setting.listed) if keys[:depth] not in made]
    return True


def remove(document: Document, entry: Entry) -> None:
    for place in reversed(_places(document, entry)):
        alone_in_group = entry["kind"] == "hook" and len(document.get(place[:-1])) == 1
        document.delete(place[:-2] if alone_in_group else place)

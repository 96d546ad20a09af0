"""What dotmem puts in a settings file: a hook, an item of a list, a plain value, and its MCP server.

A hook or a server that the user has tuned is still ours. Only its command is kept up to date.
"""

from typing import Any

from dotmem.agents.document import SettingsFile
from dotmem.agents.hook_commands import ours_among
from dotmem.agents.jsonc import Keys
from dotmem.agents.registration import Setting, is_our_server

ReceiptItem = dict[str, Any]


def entry(setting: Setting) -> ReceiptItem:
    """Return what a receipt must hold in order to find a setting again."""
    if not setting.listed and isinstance(setting.value, dict):
        return {"kind": "server", "keys": list(setting.keys)}
    if not setting.listed:
        return {"kind": "value", "keys": list(setting.keys), "value": setting.value}
    if ours_among([setting.value]):
        return {"kind": "hook", "keys": list(setting.keys)}
    return {"kind": "item", "keys": list(setting.keys), "value": setting.value}


def _places(document: SettingsFile, entry: ReceiptItem) -> list[Keys]:
    """Return the keys of each place in the file that holds what a receipt item describes."""
    keys, present = entry["keys"], document.get(entry["keys"])
    if entry["kind"] == "server":
        return [keys] if is_our_server(present) else []
    if entry["kind"] == "value":
        return [keys] if present == entry["value"] else []
    if entry["kind"] == "hook":
        return [[*keys, *within] for within, _ in ours_among(present)]
    items = present if isinstance(present, list) else []
    return [[*keys, at] for at, item in enumerate(items) if item == entry["value"]]


def add(document: SettingsFile, setting: Setting, made: list[list[str]]) -> bool:
    """Add a setting, or bring its command up to date. Return False if the user has their own in its place.

    `made` gains the keys of the tables and lists that had to be created.
    """
    wanted = entry(setting)
    places = _places(document, wanted)
    if not places:
        return _insert(document, setting, made)
    if wanted["kind"] in ("item", "value"):
        return False
    ours = ours_among([setting.value])[0][1] if wanted["kind"] == "hook" else setting.value
    present = document.get(places[0])
    updated = {name: value for name, value in present.items() if name != "args" or name in ours}
    updated |= {name: ours[name] for name in ("command", "args") if name in ours}
    if updated != present:
        document.put(places[0], updated)
    return True


def _insert(document: SettingsFile, setting: Setting, made: list[list[str]]) -> bool:
    keys = list(setting.keys)
    depth = 0  # How many of the keys exist already.
    while depth < len(keys) and document.get(keys[: depth + 1]) is not None:
        depth += 1
    if depth == len(keys):
        if not setting.listed:
            return False
        document.expect(keys, list)
        document.put([*keys, len(document.get(keys))], setting.value)
        return True

    document.expect(keys[:depth], dict)
    value = [setting.value] if setting.listed else setting.value
    for key in reversed(keys[depth + 1 :]):
        value = {key: value}
    document.put(keys[: depth + 1], value)
    container = keys if setting.listed else keys[:-1]
    for length in range(depth + 1, len(container) + 1):
        if container[:length] not in made:
            made.append(container[:length])
    return True


def remove(document: SettingsFile, entry: ReceiptItem) -> None:
    """Remove what a receipt item describes, with a hook's group if that holds no other hook."""
    for place in reversed(_places(document, entry)):
        alone_in_group = len(place) > len(entry["keys"]) + 1 and len(document.get(place[:-1])) == 1
        document.delete(place[:-2] if alone_in_group else place)

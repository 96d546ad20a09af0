"""Imports Codex's memories. One folder holds those of every project, and a profile of the user."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from dotmem.importers import markdown, ownership, places
from dotmem.importers.source import Job, Record, reworded
from dotmem.store import layout

NAME = "Codex's memories"
_GROUP = re.compile(r"(?m)^(?=# )")
_FOLDER = re.compile(r"(?m)^applies_to:.*?\bcwd=([^;,\n]+)")
_PREFERENCES = re.compile(r"(?ims)^## User preferences.*?(?=^## |\Z)")


def recognises(path: Path) -> bool:
    return ownership.is_codex_memory(path.parent if path.name == layout.INDEX_PAGE else path)


def read(path: Path, job: Job) -> Iterator[Record]:
    """Yield a record for each task group of MEMORY.md that is this project's. The other files only feed that one."""
    file = path / layout.INDEX_PAGE if path.is_dir() else path
    text, obstacle = markdown.text_of(file)
    job.leave_out(f"files that are {obstacle}", [file] if obstacle else [])
    for group in filter(str.strip, _GROUP.split(text)):
        found = _FOLDER.search(group)
        if not (found and _is_ours(found[1].strip(" `\"'"), job)):
            job.left_out["of other projects, or of none"] += 1
            continue
        heading, _, body = group.partition("\n")
        preferences = "".join(_PREFERENCES.findall(body)).strip()
        title = heading.removeprefix("# ").removeprefix("Task Group:").strip()
        body = re.sub(r"(?m)^applies_to:.*\n?", "", _PREFERENCES.sub("", body)).strip()
        values = {"title": title, "body": body, "created": markdown.modified(file, "")}
        yield Record(title, ("codex memory", title), values, reworded)
        if preferences:
            values = values | {"title": f"Preferences: {title}", "body": preferences}
            yield Record(title, ("codex preferences", title), values, reworded, is_about_user=True)


def _is_ours(folder: str, job: Job) -> bool:
    return bool(places.own_folder(job.project, os.path.expanduser(folder)) or places.folders_named(folder, job.names))

"""The formats that `import` reads, the more particular ones first.

Each is a module or an object with `NAME`, `recognises(path)` and `read(path, job)`, which yields Records. Both may
raise InputError. One whose files have a usual place also has `found(project)`.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from dotmem.agents.registry import WITH_TRANSCRIPTS
from dotmem.errors import InputError
from dotmem.importers import auto_memory, claude_mem, codex_memories, jsonl, markdown, mem0, memsearch
from dotmem.importers.transcripts import OpenCodeSessions, Transcripts
from dotmem.project.registry import Project

IMPORTERS: list[Any] = [
    codex_memories,
    auto_memory,
    memsearch,
    *map(Transcripts, WITH_TRANSCRIPTS),
    OpenCodeSessions(),
    claude_mem,
    mem0,
    markdown.Folder("Serena's memories", ".serena/memories"),
    markdown.Folder("Cline's memory bank", "memory-bank"),
    markdown,
    jsonl,
]


def importer_for(path: Path) -> Any:
    if not (path.is_file() or path.is_dir()):
        raise InputError("it is neither a file nor a folder" if path.exists() else "it does not exist")
    for importer in IMPORTERS:
        if importer.recognises(path):
            return importer
    raise InputError(f"it is none of what dotmem imports: {'; '.join(each.NAME for each in IMPORTERS)}")


def sources(project: Project) -> Iterator[tuple[str, Path]]:
    """Yield what there is to import on this machine. Transcripts are last, as they skip what others brought."""
    for importer in sorted(IMPORTERS, key=lambda importer: isinstance(importer, Transcripts)):
        with suppress(OSError, InputError):
            if hasattr(importer, "found") and (path := importer.found(project)):
                yield importer.NAME, path

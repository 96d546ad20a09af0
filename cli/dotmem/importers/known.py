"""The formats that `import` reads.

Each is a module with `NAME`, `recognises(path)` and `read(path, job)`, which yields Records and raises InputError.
"""

from pathlib import Path
from types import ModuleType

from dotmem.errors import InputError
from dotmem.importers import jsonl

IMPORTERS: list[ModuleType] = [
    jsonl,
]


def importer_for(path: Path) -> ModuleType:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    for importer in IMPORTERS:
        if importer.recognises(path):
            return importer
    raise InputError(f"{path} is not in a format that dotmem imports: {'; '.join(each.NAME for each in IMPORTERS)}.")

"""What every importer is given, and what it gives back."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from dotmem.privacy.gate import Gate
from dotmem.store.project import Project


@dataclass
class Record:
    """One note to import. Nothing in it need be redacted or normalised yet."""

    origin: str  # where it came from, for messages: "line 12"
    identity: tuple[str, ...]  # the same whenever this record is imported again, and for no other record
    values: dict[str, Any]  # arguments for `compose`; an `id` is kept if it is valid and free


@dataclass
class Job:
    project: Project
    gate: Gate
    left_out: Counter[str] = field(default_factory=Counter)  # by reason, for the report

"""Whose a note is, and where a rule holds."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dotmem.notes import dates
from dotmem.notes.note import Note
from dotmem.text import one_line

# The scopes. The last two are kept in personal memory.
PROJECT = "project"  # the team's
PRIVATE = "private"  # the user's, in one project
PERSONAL = "personal"  # the user's, in all their projects

# A frontmatter key, which says what took a rule from the person's words, and its values.
SET_BY = "set_by"
FORM = "form"
MODEL = "model"
AGENT = "agent"


def scope_of(note: Note) -> str:
    if note.is_private:
        return PRIVATE
    return PERSONAL if note.origin else PROJECT


def was_guessed(note: Note) -> bool:
    """Return True for a rule of the user's that an earlier dotmem took from a bare "always" or the like.

    Such a rule has neither `set_by` nor the quotation with which a model's rule opens.
    """
    is_observed = note.type == "rule" and bool(note.session) and not (note.by_person or note.teammate)
    return is_observed and SET_BY not in note.extra and not note.body.startswith("“")


class Limits(NamedTuple):
    """Where and until when a rule holds. Each field is a frontmatter key, and an empty one limits nothing."""

    paths: Sequence[str] = ()  # files, folders or globs
    on_branch: str = ""
    until: str = ""  # its last day

    @classmethod
    def of(cls, note: Note) -> "Limits":
        """Return a rule's limits, which a person may have typed in any usual way."""
        if note.type != "rule":
            return cls()
        paths = note.extra.get("paths") or []
        if not isinstance(paths, list):
            paths = str(paths).strip("[]").split(",")
        spelled = (str(path).strip(" \"'`").replace("\\", "/").removeprefix("./").strip("/") for path in paths)
        branch, until = (str(note.extra.get(key) or "") for key in ("on_branch", "until"))
        return cls(tuple(path for path in spelled if path not in ("", ".")), branch, until)

    def frontmatter(self) -> dict[str, Any]:
        fields = self._asdict() | {"paths": list(self.paths)}
        return {key: value for key, value in fields.items() if value}

    def has_ended(self) -> bool:
        """Return True once the last day is over. With a date that cannot be read, the rule stays, and shows it."""
        try:
            return bool(self.until) and last_day(self.until) < dates.day(dates.iso())
        except ValueError:
            return False

    def hold_on(self, branch: str) -> bool:
        return self.on_branch in ("", branch) and not self.has_ended()

    def describe(self) -> str:
        """Return the limits in words, as in `only for docs, until 2027-03-01`."""
        words = {"only for": ", ".join(self.paths), "only on the branch": self.on_branch, "until": self.until}
        return ", ".join(f"{lead} {one_line(value, 200)}" for lead, value in words.items() if value)


def last_day(text: str) -> str:
    """Return the last day of a date, a month or a year, as `2027-03-31`. Raises ValueError with the cause."""
    return dates.read(text, end=True).date().isoformat()

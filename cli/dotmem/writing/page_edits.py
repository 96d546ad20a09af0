"""What a person did to a generated page: the text that they typed, and the lines that they pruned."""

import re
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from urllib.parse import unquote

from dotmem.cache.outline import line_key
from dotmem.notes import format, markdown
from dotmem.notes.mentions import cited
from dotmem.notes.note import Note, derived_id, slug
from dotmem.privacy.redactor import Redactor
from dotmem.store import layout
from dotmem.store.git import ACTION, Git
from dotmem.text import encoding_problem, one_line
from dotmem.writing.pages import LEFT_OUT, NOTHING_YET

_CHAPTER = re.compile(rf"(?m)^[-*+] +\[.*\]\(({layout.HANDBOOK}/\S+)\)(?::.*)?$")
_LISTING = re.compile(r"- .*\]\(\S+\.md\)( \(disputed\))?( \[\S+\])?|- Pinned: .* \[\S+\]|  - Next: .*")
_TICKED = re.compile(r"(?m)^[-*+] +\\?\[ ?[xX] ?\\?\] .*\]\(\S+\.md\).*\n?")


def _key(line: str) -> str:
    """Reduce a line to what no markdown formatter changes: not its bullet, spacing, escapes or link's spelling."""
    return re.sub(r"^[-*+](?=\s)|[\s\\*_]", "", unquote(line.strip()))


def _keys(*texts: str) -> Counter[str]:
    return Counter(key for text in texts for line in text.splitlines() if (key := _key(line)))


@dataclass
class PageEdits:
    typed: list[str] = field(default_factory=list)
    committed: set[str] = field(default_factory=set)  # those of `typed` that came in commits
    pruned: set[str] = field(default_factory=set)

    def compare(self, edited: str, versions: list[str], generated: Iterable[str]) -> list[str]:
        """Record the edits to one page.

        `versions` are those that the person may have started from, newest first. Returns the typed passages.
        """
        known = _keys(*versions, *generated, NOTHING_YET)
        edited = _TICKED.sub("", _unwrapped(edited, known))  # ticking an item of open work prunes it, which closes it
        present = _keys(edited)
        listed = [line for line in edited.splitlines() if _LISTING.fullmatch(line)]
        # People do not type the lines of new notes. A page that has some was generated elsewhere, as before a squash.
        regenerated = not any(versions) or bool(cited("\n".join(listed)) - cited("\n".join(versions)))
        if regenerated:
            known += _keys(*listed, *filter(_is_outline, edited.splitlines()))
        self.typed += (typed := _passages(edited, known))
        base = versions[0]
        if (present - _keys(base)) & _keys(*versions[1:]):  # an editor saved over a page that had since moved on
            base = min(versions, key=lambda version: ((present - _keys(version)) + (_keys(version) - present)).total())
        wiped = not any(line.startswith(("#", "- [")) and _key(line) in present for line in base.splitlines())
        for line in () if wiped or regenerated else base.splitlines():
            if line.lstrip().startswith("- ") and _key(line) not in present:
                self.pruned |= _named(line) - _named(edited)
        return typed

    def add_commits(self, git: Git, revisions: list[str], generated: Iterable[str]) -> None:
        """Record the edits that people committed with plain git. A revert only brings back generated text."""
        others = ("--no-merges", "--invert-grep", f"--grep=^{ACTION}: ", "--grep=This reverts commit")
        for commit in git.log(*revisions, *others, paths=(layout.INDEX_PAGE, layout.TOPICS)):
            for delta in commit.deltas:
                old, new = git.blob(delta.old) or b"", git.blob(delta.new) or b""
                if layout.is_page(delta.path, new) and not encoding_problem(new):
                    self.committed.update(self.compare(format.to_text(new), [format.to_text(old)], generated))


def _is_outline(line: str) -> bool:
    return line.startswith(("#", LEFT_OUT)) or bool(_CHAPTER.match(line))


def _named(text: str) -> set[str]:
    """Return the notes and the chapters that a text lists, as the ledger of pruned lines names them."""
    return cited(text) | {line_key(unquote(path)) for path in _CHAPTER.findall(text)}


def _unwrapped(text: str, known: Container[str]) -> str:
    """Put each generated line that a formatter has wrapped back on one line."""
    lines = markdown.logical_lines(text)
    return "".join(f"- {markdown.item_text(line)}\n" if _is_wrapped(line, known) else line for line in lines)


def _is_wrapped(line: str, known: Container[str]) -> bool:
    return "\n" in line.strip() and _key(line) in known


def _passages(text: str, known: Container[str]) -> list[str]:
    """Return the runs of new lines.

    A bullet or a blank line starts another, except after a heading or inside a code fence.
    """
    passages: list[list[str]] = [[]]
    fenced = False
    for line in text.splitlines():
        titled = len(passages[-1]) == 1 and passages[-1][0].startswith("#")
        if not line.strip() and titled:
            continue
        old = not fenced and (not _key(line) or _key(line) in known)
        if old or (not fenced and not titled and re.match(r"[-*+] |#", line)):
            passages.append([])
        if not old:
            passages[-1].append(line)
            fenced ^= line.lstrip().startswith("```") and text.count("```") % 2 == 0
    return ["\n".join(lines) for lines in passages if lines]


def pinned_note(passage: str, redactor: Redactor, after: str = "") -> Note:
    """Return the note for a passage, the same on every machine. Its words stay as typed, to be held back if secret."""
    first = re.sub(r"^\s*(#+|[-*+])\s+", "", redactor.redact(passage).strip().partition("\n")[0])
    first = re.sub(r"\[(.+)\]\(\S+\.md\)(?: \[\S+\])?", r"\1", first[:1000])  # a generated line, reworded
    note_id, title = derived_id("typed" + after, passage), one_line(first, 240) or "Typed into MEMORY.md"
    path = f"lessons/{'-'.join(filter(None, (slug(title), note_id)))}.md"
    return Note(id=note_id, type="lesson", title=title, pinned=True, body=passage, path=path)

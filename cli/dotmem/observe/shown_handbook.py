"""What the observer is shown of the handbook: the contents, the related chapters whole, and the nearest lines."""

from collections.abc import Iterable
from dataclasses import replace

from dotmem.notes.chapter import Chapter
from dotmem.observe.batch import Batch
from dotmem.privacy.redactor import Redactor
from dotmem.recall.chapters import to_show

_READ = 2_000  # characters of each message


def with_handbook(stretch: Batch, chapters: Iterable[Chapter], redactor: Redactor) -> Batch:
    """Return a stretch with the contents and its related chapters. A person may have typed anything into those."""
    written = [chapter for chapter in chapters if chapter.lines]
    said = [part.text[:_READ] for turn in stretch.turns for part in (turn.request, turn.answer) if part]
    files = [path for turn in stretch.turns for path in turn.files]
    shown = to_show(written, ["\n".join([*said, *files])])
    return replace(
        stretch,
        contents={redactor.redact(each.title): redactor.redact(each.read_when) for each in written},
        chapters=tuple(Chapter(each.path, redactor.redact(each.data.decode())) for each in shown),
    )

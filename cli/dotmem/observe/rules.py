"""The observer that needs no model. It quotes and never paraphrases, and writes only what is sure.

That is a rule that the person states, a fix with its stated cause, and a way round an error. The conversation and git's
log have the rest.
"""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath

from dotmem.notes import provenance
from dotmem.notes.note import Note
from dotmem.notes.session import SessionSummary
from dotmem.notes.turn import Turn, turns
from dotmem.observe import causes, prose, session_summary, stated_rules, workarounds
from dotmem.observe.batch import Batch, Draft, WriteUp, gist
from dotmem.observe.fixes import Failure, failures

_GENERIC = frozenset(
    ("src", "lib", "app", "pkg", "internal", "main", "index", "init", "mod", "utils", "test", "tests", "conftest")
)


def observe(batch: Batch, so_far: SessionSummary, known: Sequence[Note] = ()) -> WriteUp:
    """Return the drafts of a batch, and the session's summary if that has changed."""
    drafts, retracted = _fixes(batch, known)
    summary = session_summary.continued(so_far, batch, drafts, retracted)
    drafts += stated_rules.drafts(batch.turns)
    drafts += workarounds.drafts(batch)
    return WriteUp(drafts, summary if summary != so_far else None)


def _fixes(batch: Batch, known: Sequence[Note]) -> tuple[list[Draft], list[str]]:
    """Return a draft of each fix, and the titles of those that a later fix of the same file took back."""
    # A turn's edits are in an earlier batch than its answer if another session started meanwhile.
    whole = turns(part for turn in batch.with_earlier for part in turn.parts)
    runs = failures(whole)
    noted = [
        note for note in known if note.session == batch.session and note.type == "bugfix" and not note.superseded_by
    ]
    drafts: list[Draft] = []
    retracted = []
    for turn in whole:
        draft = _fix(turn, runs) if turn.answer in batch.parts else None
        if not draft:
            continue
        if causes.takes_back(turn):
            files = set(turn.files)
            wrong = [each for each in drafts if files.intersection(each.files)][-1:]
            replaced = [] if wrong else [note for note in noted if files.intersection(note.files)][-1:]
            drafts = [each for each in drafts if each not in wrong]
            draft.supersedes = [note.id for note in replaced]
            retracted += [each.title for each in wrong] + [note.title for note in replaced]
        drafts.append(draft)
    return drafts, retracted


def _fix(turn: Turn, runs: list[Failure]) -> Draft | None:
    """Return a draft if a turn changed files, its answer says what had caused the fault, and no run gainsays that."""
    if not (turn.answer and turn.files):
        return None
    title, said = causes.stated(turn.answer.text)
    older = [run for run in runs if run.files and not run.after_edit]  # New code often fails at first.
    if not title or any(run.failed_in is turn and not run.passed_in for run in older):
        return None
    mended = [run for run in older if run.passed_in is turn]
    narrative = prose.paragraph([sentence for sentence in said if sentence.rstrip(".。") != title], 600)
    commit = turn.commits[-1].sha if turn.commits else ""
    if commit:
        narrative = f"{narrative}\n\n{provenance.commit_fact(commit, turn.commits[-1].subject)}".strip()
    files = list(dict.fromkeys([*(path for run in mended for path in run.files), *turn.files]))
    return Draft(
        "bugfix",
        title,
        [fact for run in mended[:2] for fact in run.facts()],
        narrative,
        concepts=_concepts(files),
        files=files[:15],
        attempts=max((run.attempts for run in mended), default=0),
        commit=commit,
        passages=list(dict.fromkeys([*(part for run in mended for part in gist(run.failed_in)), *gist(turn)])),
    )


def _concepts(files: list[str]) -> list[str]:
    """Return the names of the edited modules."""
    names = []
    for path in map(PurePosixPath, files):
        if path.suffix == ".md":
            continue
        stem = re.sub(r"^test_|[._](test|spec)$", "", path.stem).strip("_")
        words = [
            word for word in (stem, *reversed(path.parts[:-1])) if word.lower() not in _GENERIC and word[:1].isalpha()
        ]
        names += words[:1]
    return [name for name, _ in Counter(name.lower() for name in names).most_common(3)]

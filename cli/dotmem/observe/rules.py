"""The observer that needs no model. It quotes the session and never paraphrases, so it cannot invent."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.notes import mentions, provenance
from dotmem.notes.note import Note
from dotmem.notes.session import SessionSummary
from dotmem.observe import decisions, prose, session_summary, shell
from dotmem.observe.batch import Batch, Draft, WriteUp
from dotmem.observe.fixes import Failure, code, failures
from dotmem.observe.work_units import WorkUnit, divide
from dotmem.text import one_line, tokens

_GENERIC = frozenset(
    ("src", "lib", "app", "pkg", "internal", "main", "index", "init", "mod", "utils", "test", "tests", "conftest")
)


def observe(batch: Batch, so_far: SessionSummary, known: Sequence[Note] = ()) -> WriteUp:
    """Return a draft for each unit of work, finding, set-up fix and decision in a batch, and the session's summary."""
    runs = failures(batch.events)
    units = divide(batch, runs)
    drafts = []
    for unit in units:
        if draft := _work(unit) or _finding(unit):
            drafts.append(draft)
    for run in runs:
        if run.passed_at >= batch.start and run.remedy() and not run.files:
            drafts.append(_setup_fix(run))
    drafts += list(_decisions(batch, known, drafts))
    latest = session_summary.of_batch(batch, units, drafts, runs, so_far.next_steps)
    changed = drafts or latest.completed or latest.learned or latest.next_steps != so_far.next_steps
    if changed or len(latest.investigated) > 3:
        return WriteUp(drafts, so_far.continued(latest))
    return WriteUp(drafts, None)


def _work(unit: WorkUnit) -> Draft | None:
    """Return a draft of what a unit changed, unless it changed nothing or came to nothing."""
    kind = _kind(unit)
    in_vain = prose.gave_up(unit.answer) or (kind == "bugfix" and unit.unfixed)
    if not unit.tells_of_work() or (in_vain and not unit.commit and not unit.fixes):
        return None
    commit = unit.commit or shell.MadeCommit("", "", "")
    said = prose.statements(unit.answer)
    title = _title(unit, kind, said, commit.subject)

    # New code fails as a matter of course, so only a failure that was there first, or was stubborn, is worth telling.
    fixes = [fix for fix in unit.fixes if kind == "bugfix" or not fix.after_edit or fix.attempts > 2][:3]
    facts = [fact for fix in fixes for fact in fix.facts()]
    if kind == "bugfix":
        facts += _small_changes(unit.edits)
    if commit.sha:
        facts.append(provenance.commit_fact(commit.sha, "" if title == commit.subject else commit.subject))

    sentences = [*said[:6], *prose.statements(commit.body)[:3]]
    if not title.endswith("…"):  # The sentence that the title repeats whole is left out.
        sentences = [sentence for sentence in sentences if prose.as_title(sentence) != title]
    story = " ".join(dict.fromkeys(sentences))
    # A bug comes back in the words of its symptom, which only the request has.
    asked = _asked(unit) if kind == "bugfix" or not story else ""
    return Draft(
        kind,
        title,
        facts,
        narrative="\n\n".join(part for part in (story, asked) if part),
        concepts=_concepts(unit.files, commit.subject),
        files=unit.files[:15],
        attempts=max((fix.attempts for fix in fixes), default=0),
        commit=commit.sha,
    )


def _title(unit: WorkUnit, kind: str, said: list[str], subject: str) -> str:
    """Return a bug's cause if the agent named it, or else the commit's subject, the first thing said, or the error."""
    if said and kind == "bugfix" and (unit.files or not subject):
        causes = [sentence for sentence in said[:3] if prose.names_cause(sentence)]
        return prose.as_title((causes or said)[0])
    if subject:
        return subject
    if said:
        return prose.as_title(said[0])
    return f"Fix {code(unit.fixes[0].error or unit.fixes[0].run.text, 100)}"


def _kind(unit: WorkUnit) -> str:
    named = prose.kind_of_work(unit.commit.subject if unit.commit else "", unit.request, unit.answer)
    return named or ("bugfix" if unit.fixes else "change")


def _asked(unit: WorkUnit) -> str:
    return provenance.request_line(one_line(unit.request, 240)) if unit.request else ""


def _small_changes(edits: list[Event]) -> list[str]:
    """Return a fact for the last one-line replacement in each file, which is often the whole fix."""
    changes = {}
    for event in edits:
        lines = event.text.splitlines()
        old = [line[1:].strip() for line in lines if line.startswith("-")]
        new = [line[1:].strip() for line in lines if line.startswith("+")]
        removed = [line for line in old if line not in new]
        added = [line for line in new if line not in old]
        if len(removed) == len(added) == 1:
            changes[event.paths[0]] = f"In {event.paths[0]}, {code(removed[0])} became {code(added[0])}"
    return list(changes.values())[:2]


def _finding(unit: WorkUnit) -> Draft | None:
    """Return a draft of an answer that explains something, and none of one that only reports the state of things."""
    said = prose.statements(unit.answer)
    text = " ".join(said)
    explains = prose.names_cause(text) or re.search(r"(?i)\b(so|since|which means)\b", text)
    informs = explains or mentions.identifiers(text) or (unit.looks and tokens(text) >= 15)
    researched = unit.looks >= 3 and tokens(text) >= 30
    if unit.edits or not said or not (researched or (informs and prose.is_question(unit.request))):
        return None
    files, title = mentions.paths(text)[:8], prose.as_title(said[0])
    facts = said[:7] if title.endswith("…") else said[1:7]
    return Draft("discovery", title, facts, _asked(unit), _concepts(files), files)


def _setup_fix(fix: Failure) -> Draft:
    """Return a draft of a command that was made to pass without an edit."""
    title = f"{code(shell.untrimmed(fix.run.text), 50)} works {fix.remedy()}"
    return Draft("bugfix", one_line(title, 140), fix.facts(), concepts=["tooling"], attempts=fix.attempts)


def _decisions(batch: Batch, known: Sequence[Note], drafts: list[Draft]) -> Iterator[Draft]:
    """Yield a draft of each stated decision. One of `drafts` with the same title is made the decision instead."""
    for event in batch.new:
        if event.kind not in (kinds.PROMPT, kinds.ANSWER):
            continue
        stated = decisions.stated(event.text, by_user=event.kind == kinds.PROMPT)
        for sentence in stated:
            title, files = prose.as_title(sentence), mentions.paths(sentence)
            reverses = decisions.reversed_by(sentence, known)
            if twin := next((draft for draft in drafts if draft.title == title), None):
                twin.type, twin.supersedes = "decision", reverses
                continue
            reasons = [sentence] if title.endswith("…") else []
            if event.kind == kinds.PROMPT:
                reasons += [other for other in prose.statements(event.text) if other not in stated]
            yield Draft("decision", title, [], " ".join(reasons[:3]), _concepts(files), files, reverses)


def _concepts(files: list[str], subject: str = "") -> list[str]:
    """Return a conventional commit's scope, and the names of the edited modules."""
    names = re.findall(r"^\w+\(([\w -]+)\)!?:", subject)
    for path in map(PurePosixPath, files):
        if path.suffix == ".md":
            continue
        stem = re.sub(r"^test_|[._](test|spec)$", "", path.stem).strip("_")
        words = [
            word for word in (stem, *reversed(path.parts[:-1])) if word.lower() not in _GENERIC and word[:1].isalpha()
        ]
        names += words[:1]
    return [name for name, _ in Counter(name.lower() for name in names).most_common(3)]

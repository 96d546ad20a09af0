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
    runs = failures(batch.events)
    units = divide(batch, runs)
    drafts = [draft for unit in units if (draft := _work(unit) or _finding(unit))]
    drafts += [_setup_fix(run) for run in runs if run.passed_at >= batch.start and run.remedy() and not run.files]
    drafts = [*drafts, *_decisions(batch, known, drafts)]
    latest = session_summary.of_batch(batch, units, drafts, runs, so_far.next_steps)
    changed = drafts or latest.completed or latest.learned or latest.next_steps != so_far.next_steps
    return WriteUp(drafts, so_far.continued(latest) if changed or len(latest.investigated) > 3 else None)


def _work(unit: WorkUnit) -> Draft | None:
    commit, kind = unit.commit, _kind(unit)
    in_vain = prose.gave_up(unit.answer) or (kind == "bugfix" and unit.unfixed)
    if not unit.tells_of_work() or (in_vain and not commit and not unit.fixes):
        return None
    said, subject = prose.statements(unit.answer), commit.subject if commit else ""
    # New code fails as a matter of course, so only a failure that was there first, or was stubborn, is worth telling.
    fixes = [fix for fix in unit.fixes if kind == "bugfix" or not fix.after_edit or fix.attempts > 2][:3]
    if said and kind == "bugfix" and (unit.files or not subject):
        title = prose.as_title(next((each for each in said[:3] if prose.names_cause(each)), said[0]))
    elif subject or said:
        title = subject or prose.as_title(said[0])
    else:
        title = f"Fix {code(unit.fixes[0].error or unit.fixes[0].run.text, 100)}"
    facts = [fact for fix in fixes for fact in fix.facts()]
    facts += _small_changes(unit.edits) if kind == "bugfix" else []
    if commit and commit.sha:
        facts.append(provenance.commit_fact(commit.sha, "" if title == subject else subject))
    told = (*said[:6], *prose.statements(commit.body if commit else "")[:3])
    story = " ".join(dict.fromkeys(each for each in told if prose.as_title(each) != title or title.endswith("…")))
    # A bug comes back in the words of its symptom, which only the request has.
    asked = _asked(unit) if kind == "bugfix" or not story else ""
    return Draft(
        kind,
        title,
        facts,
        "\n\n".join(filter(None, (story, asked))),
        _concepts(unit.files, subject),
        unit.files[:15],
        attempts=max((fix.attempts for fix in fixes), default=0),
        commit=commit.sha if commit else "",
    )


def _kind(unit: WorkUnit) -> str:
    named = prose.kind_of_work(unit.commit.subject if unit.commit else "", unit.request, unit.answer)
    return named or ("bugfix" if unit.fixes else "change")


def _asked(unit: WorkUnit) -> str:
    return provenance.request_line(one_line(unit.request, 240)) if unit.request else ""


def _small_changes(edits: list[Event]) -> list[str]:
    """The last one-line replacement in each file, which is often the whole fix."""
    changes = {}
    for event in edits:
        went, came = ([line[1:].strip() for line in event.text.splitlines() if line[:1] == sign] for sign in "-+")
        went, came = [line for line in went if line not in came], [line for line in came if line not in went]
        if len(went) == len(came) == 1:
            changes[event.paths[0]] = f"In {event.paths[0]}, {code(went[0])} became {code(came[0])}"
    return list(changes.values())[:2]


def _finding(unit: WorkUnit) -> Draft | None:
    """An answer is worth keeping when it explains something, and not when it only reports the state of things."""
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
    title = f"{code(shell.untrimmed(fix.run.text), 50)} works {fix.remedy()}"
    return Draft("bugfix", one_line(title, 140), fix.facts(), concepts=["tooling"], attempts=fix.attempts)


def _decisions(batch: Batch, known: Sequence[Note], drafts: list[Draft]) -> Iterator[Draft]:
    for event in (event for event in batch.new if event.kind in (kinds.PROMPT, kinds.ANSWER)):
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
    """A conventional commit's scope, and what the edited code is named for."""
    names = re.findall(r"^\w+\(([\w -]+)\)!?:", subject)
    for path in map(PurePosixPath, files):
        stem = re.sub(r"^test_|[._](test|spec)$", "", path.stem).strip("_")
        words = [
            word for word in (stem, *reversed(path.parts[:-1])) if word.lower() not in _GENERIC and word[:1].isalpha()
        ]
        names += words[:1] if path.suffix != ".md" else []
    return [name for name, _ in Counter(name.lower() for name in names).most_common(3)]

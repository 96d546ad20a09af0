"""The observer that needs no model. It quotes the session and never paraphrases, so it cannot invent."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from dotmem.capture import event as kinds
from dotmem.capture.event import Event
from dotmem.notes import mentions
from dotmem.notes.session import Account
from dotmem.observe import prose, shell
from dotmem.observe.batch import Batch, Draft, WriteUp
from dotmem.observe.fixes import Failure, code, failures
from dotmem.recall.catalog import Entry
from dotmem.text import one_line, tokens

_OPEN = "Unfinished: "
_GENERIC = frozenset(
    ("src", "lib", "app", "pkg", "internal", "main", "index", "init", "mod", "utils", "test", "tests", "conftest")
)


@dataclass
class Stretch:
    """Work up to a commit or the end of a turn: what one observation is about."""

    request: str = ""
    answer: str = ""
    edits: list[Event] = field(default_factory=list)
    fixes: list[Failure] = field(default_factory=list)
    commit: shell.Commit | None = None
    looks: int = 0
    end: int = -1  # of the last event that gave it anything to tell

    @property
    def files(self) -> list[str]:
        edited = (path for event in self.edits for path in event.paths)
        return list(dict.fromkeys([*(path for fix in self.fixes for path in fix.files), *edited]))


def observe(batch: Batch, so_far: Account, known: Sequence[Entry] = ()) -> WriteUp:
    runs = failures(batch.events)
    fixes = [failure for failure in runs if failure.passed and failure.remedy()]
    stretches = [stretch for stretch in _stretches(batch, fixes) if stretch.end >= batch.start]
    drafts = [draft for stretch in stretches if (draft := _work(stretch) or _finding(stretch))]
    drafts += [_setup_fix(fix) for fix in fixes if not fix.files and fix.passed_at >= batch.start]
    drafts = [*drafts, *_decisions(batch, known, drafts)]
    account = _account(batch, stretches, drafts, runs)
    # A passing question settles nothing that was open, though it ends the turn.
    if batch.is_trivial() and not account.next_steps:
        account = account._replace(next_steps=tuple(step for step in so_far.next_steps if not step.startswith(_OPEN)))
    changed = drafts or account.completed or account.learned or account.next_steps != so_far.next_steps
    return WriteUp(drafts, so_far.continued(account) if changed or len(account.investigated) > 3 else None)


def _stretches(batch: Batch, fixes: list[Failure]) -> list[Stretch]:
    stretches = [Stretch()]
    for at, event in enumerate(batch.events):
        current = stretches[-1]
        if event.kind == kinds.PROMPT:
            # "yes" and "go on" carry on with the request before them
            stretches.append(Stretch(event.text if tokens(event.text) > 3 or not current.request else current.request))
        elif event.kind == kinds.ANSWER:
            if len(stretches) > 1 and stretches[-2].commit and not stretches[-2].answer and not current.edits:
                current = stretches[-2]  # the answer tells of the work just committed
            current.answer, current.end = event.text, at
            stretches.append(Stretch(current.request))
        elif event.action == kinds.EDIT and event.paths and not event.failed:
            current.edits.append(event)
            current.end = at
        elif event.kind == kinds.TOOL:
            current.looks += 1
            if fixed := [fix for fix in fixes if fix.passed_at == at and fix.files]:
                current.fixes += [fix for fix in fixed if fix.passed_at >= batch.start]
                current.end = at
            if commit := shell.commit(event):
                current.commit, current.end = commit, at
                stretches.append(Stretch(current.request))
    return stretches


def _work(stretch: Stretch) -> Draft | None:
    said, commit = prose.statements(stretch.answer), stretch.commit
    if not (commit or stretch.fixes or (stretch.edits and said)):
        return None
    subject = commit.subject if commit else ""
    kind = prose.kind_of_work(subject, stretch.request, stretch.answer) or ("bugfix" if stretch.fixes else "change")
    fixes = [fix for fix in stretch.fixes if kind == "bugfix" or fix.attempts > 2][
        :3
    ]  # new code fails as a matter of course
    if said and (kind == "bugfix" or not subject):
        title = prose.as_title(said[0])
    else:
        title = subject or f"Fix {code(stretch.fixes[0].error or stretch.fixes[0].run.text, 100)}"
    facts = [fact for fix in fixes for fact in fix.facts()]
    facts += _small_changes(stretch.edits) if kind == "bugfix" else []
    facts += (
        [f"Committed as {commit.sha[:7]}: {subject}" if title != subject else f"Committed as {commit.sha[:7]}"]
        if commit and commit.sha
        else []
    )
    story = [
        sentence
        for sentence in (*said[:6], *prose.statements(commit.body if commit else "")[:3])
        if prose.as_title(sentence) != title or title.endswith("…")
    ]
    asked = [f"Asked: {one_line(stretch.request, 240)}"] * bool(stretch.request and not story)
    return Draft(
        kind,
        title,
        facts,
        " ".join(dict.fromkeys([*story, *asked])),
        _concepts(stretch.files, subject),
        stretch.files[:15],
        attempts=max((fix.attempts for fix in fixes), default=0),
        commit=commit.sha if commit else "",
    )


def _small_changes(edits: list[Event]) -> list[str]:
    """The last one-line replacement in each file, which is often the whole fix."""
    changes = {}
    for event in edits:
        went, came = ([line[1:].strip() for line in event.text.splitlines() if line[:1] == sign] for sign in "-+")
        went, came = [line for line in went if line not in came], [line for line in came if line not in went]
        if len(went) == len(came) == 1:
            changes[event.paths[0]] = f"In {event.paths[0]}, {code(went[0])} became {code(came[0])}"
    return list(changes.values())[:2]


def _finding(stretch: Stretch) -> Draft | None:
    """An answer is worth keeping when it explains something, and not when it only reports the state of things."""
    said = prose.statements(stretch.answer)
    text = " ".join(said)
    explains = re.search(
        r"(?i)\b(because|so|since|cause[ds]?|due to|which means)\b|因为|ため", text
    ) or mentions.identifiers(text)
    researched = stretch.looks >= 3 and tokens(text) >= 30
    if (
        stretch.edits
        or not said
        or not (
            researched or (prose.is_question(stretch.request) and (explains or (stretch.looks and tokens(text) >= 15)))
        )
    ):
        return None
    files, title = mentions.paths(text)[:8], prose.as_title(said[0])
    facts = said[:7] if title.endswith("…") else said[1:7]
    return Draft(
        "discovery",
        title,
        facts,
        f"Asked: {one_line(stretch.request, 240)}" * bool(stretch.request),
        _concepts(files),
        files,
    )


def _setup_fix(fix: Failure) -> Draft:
    title = f"{code(shell.untrimmed(fix.run.text), 50)} works {fix.remedy()}"
    return Draft("bugfix", one_line(title, 140), fix.facts(), concepts=["tooling"], attempts=fix.attempts)


def _decisions(batch: Batch, known: Sequence[Entry], drafts: list[Draft]) -> Iterator[Draft]:
    for event in batch.new:
        for sentence in (
            prose.decisions(event.text, by_user=event.kind == kinds.PROMPT)
            if event.kind in (kinds.PROMPT, kinds.ANSWER)
            else ()
        ):
            title, files, turned_down = prose.as_title(sentence), mentions.paths(sentence), prose.rejected(sentence)
            reversed_ = [
                entry.id
                for entry in known
                if turned_down
                and entry.type == "decision"
                and turned_down in re.findall(r"[\w.+#-]*[\w+#]", entry.title.lower())
                and prose.rejected(entry.title) != turned_down
            ]
            if twin := next((draft for draft in drafts if draft.title == title), None):
                twin.type, twin.supersedes = "decision", reversed_
                continue
            rest = [other for other in prose.statements(event.text) if other != sentence or title.endswith("…")]
            reasons = " ".join(rest[:3]) if event.kind == kinds.PROMPT or title.endswith("…") else ""
            yield Draft("decision", title, [], reasons, _concepts(files), files, reversed_)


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


def _account(batch: Batch, stretches: list[Stretch], drafts: list[Draft], runs: list[Failure]) -> Account:
    prompts = [at for at, event in enumerate(batch.events) if event.kind == kinds.PROMPT]
    requests = [one_line(batch.events[at].text, 300) for at in prompts if at >= batch.start or at == prompts[-1]]
    read = [path for event in batch.new if event.action == kinds.READ and not event.failed for path in event.paths]
    reports = [said for event in batch.new if event.kind == kinds.REPORT for said in prose.statements(event.text)[:1]]
    completed = [
        f"Committed: {stretch.commit.subject}" if stretch.commit else f"Edited {', '.join(stretch.files[:8])}"
        for stretch in stretches
        if stretch.commit or stretch.files
    ]
    turn = batch.events[prompts[-1] :] if prompts else batch.events
    answer = next((event.text for event in reversed(turn) if event.kind == kinds.ANSWER), None)
    broken = [run for run in runs if not run.passed and run.at >= len(batch.events) - len(turn)]
    steps = [*prose.next_steps(answer or ""), *(run.failure_fact() for run in broken[-2:])]
    if answer is None and prompts and any(event.action == kinds.EDIT or shell.acts(event) for event in turn):
        steps.insert(0, f"{_OPEN}{one_line(turn[0].text, 200)}")
    return Account(
        tuple(request for request in requests if tokens(request) > 3),
        tuple(dict.fromkeys(read)),
        (*(draft.title for draft in drafts if draft.type in ("bugfix", "discovery", "decision")), *reports),
        tuple(completed),
        tuple(steps[:5]),
    )

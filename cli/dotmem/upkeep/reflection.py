"""Finds lessons in commits, and in the notes taken meanwhile."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pydantic import BaseModel

from dotmem import folders
from dotmem.errors import InputError
from dotmem.llm.client import Model
from dotmem.notes import dates
from dotmem.notes.note import Note
from dotmem.privacy.output import drop_secret_files
from dotmem.privacy.redactor import Redactor, without_guesses
from dotmem.project.checkout import Checkout
from dotmem.text import clip, one_line, printable
from dotmem.upkeep.hindsight import Hindsight
from dotmem.upkeep.lessons import Lesson

MAX_COMMITS = 50
DIFF_CHARACTERS = 12_000  # over all the commits
MIN_ATTEMPTS = 3
_REPAIR = re.compile(r"(?i)\b(fix\w*|again|retry|try|attempt|really|actually|oops|revert\w*|workaround)\b")

_RETRY = re.compile(r"(?i)\b(again|retry|try|attempt|really|actually)\b")


class CodeCommit(NamedTuple):
    sha: str  # twelve digits, as notes cite it
    time: int
    subject: str
    body: str
    files: list[str]


def read_commits(checkout: Checkout, redactor: Redactor, revisions: Sequence[str]) -> list[CodeCommit]:
    """Return the redacted commits that the revisions name. A range gives its newest commit first."""
    for revision in revisions:
        if revision.startswith("-") or not checkout.git("rev-parse", "--revs-only", revision, "--"):
            raise InputError(f"`{revision}` is not a commit or a range in this project. Try HEAD~3..HEAD.")
    walk = [f"--max-count={MAX_COMMITS}"] if any(".." in revision for revision in revisions) else ["--no-walk=unsorted"]
    form = ("--format=%x00%H%x00%ct%x00%s%x00%b%x00", "--name-only", "--relative", "--no-merges")
    fields = checkout.git("log", *form, *walk, *revisions, "--").split("\0")[1:] if revisions else []
    commits = []
    for sha, time, subject, body, names in zip(*[iter(fields)] * 5, strict=False):
        subject, body = (redactor.redact(printable(text)).strip() for text in (subject, body))
        commits.append(CodeCommit(sha[:12], int(time), subject, body, list(filter(None, names.splitlines()))))
    return commits


def by_rules(commits: list[CodeCommit], notes: list[Note]) -> list[Lesson]:
    """Return a lesson for each revert, each fix that took many attempts, and each run of retried fixes."""
    return [*_reverts(commits), *_struggles(notes), *_repeated_repairs(commits)]


def _reverts(commits: list[CodeCommit]) -> Iterator[Lesson]:
    undone: set[str] = set()
    for commit in commits:
        found = re.search(r"This reverts commit ([0-9a-f]{7,64})(?:, reversing\s+changes)?.*", commit.body)
        if not found:
            continue
        undone.add(found[1][:12])
        if commit.sha in undone or re.match(r'Revert "Revert|Reapply', commit.subject):
            continue
        quoted = re.fullmatch(r'Revert "(.*)"', commit.subject)
        reason = one_line(commit.body.replace(found[0], ""), 500)
        title = f'"{one_line(quoted[1], 90)}" was tried and reverted' if quoted else f"Reverted: {commit.subject}"
        advice = f"Before trying it again, read why it was taken back: `git show {commit.sha[:7]}`."
        yield Lesson(title, f"{reason}\n\n{advice}".strip(), [commit.sha, found[1][:12]], commit.files[:8])


def _struggles(notes: list[Note]) -> Iterator[Lesson]:
    for note in notes:
        attempts = note.extra.get("attempts")
        if isinstance(attempts, int) and attempts >= MIN_ATTEMPTS:
            facts = "\n".join(f"- {fact}" for fact in note.gist)
            advice = f"{facts}\n\nThis took {attempts} failed attempts to find. If it fails this way again, start here."
            yield Lesson(
                f"Check first: {note.title}",
                advice,
                [note.id, *filter(None, [note.commit])],
                list(note.files[:8]),
                list(note.concepts),
            )


def _repeated_repairs(commits: list[CodeCommit]) -> Iterator[Lesson]:
    """Yield a lesson for each run of commits, within a day, that all try to fix the same file."""
    run: list[CodeCommit] = []
    for commit in [*commits, CodeCommit("", 0, "", "", [])]:
        repair = bool(_REPAIR.search(commit.subject)) and "This reverts" not in commit.body
        shared = [path for path in run[0].files if all(path in other.files for other in run)] if run else []
        if repair and set(shared).intersection(commit.files) and run[0].time - commit.time < 86400:
            run.append(commit)
            continue
        if len(run) >= MIN_ATTEMPTS and any(_RETRY.search(each.subject) for each in run):
            tried = "\n".join(f"- Not enough: {each.subject}" for each in reversed(run[1:6]))
            advice = f"- What held: {run[0].subject}\n{tried}\n\nReproduce the failure before committing a fix here."
            yield Lesson(f"{shared[0]} took several tries to fix", advice, [each.sha for each in run], shared[:3])
        run = [commit] if repair else []


def looks_routine(commits: list[CodeCommit], notes: list[Note]) -> bool:
    """Return True if nothing suggests trouble. A model is then not asked, unless a person asks for it."""
    troubled = any(_REPAIR.search(f"{commit.subject} {commit.body[:300]}") for commit in commits)
    return not troubled and not any(note.type == "bugfix" or note.extra.get("attempts") for note in notes)


class Proposal(BaseModel):
    title: str
    advice: str
    evidence: list[str]
    files: list[str]
    concepts: list[str]
    repeats: str = ""


class ReflectionAnswer(BaseModel):
    lessons: list[Proposal]


def by_model(
    model: Model,
    checkout: Checkout,
    redactor: Redactor,
    commits: list[CodeCommit],
    notes: list[Note],
    known: list[Note],
    hindsight: Hindsight,
) -> list[Lesson]:
    """Return the lessons that a model draws, without any that cite no real commit or note."""

    def diff(commit: CodeCommit) -> str:
        """Return only the lines that the commit changed, without secret files or anything like a password."""
        plain = ("--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/", "--relative", "--format=")
        patch = checkout.git("show", *plain, "--unified=0", commit.sha, "--")
        patch = drop_secret_files(redactor, printable(patch[:1_000_000].rpartition("\n")[0]))
        patch = re.sub(r"(?m)^(@@ [-+\d, ]+ @@).*", r"\1", patch)  # Git quotes an unchanged line there.
        return clip(without_guesses(redactor.redact(patch)), DIFF_CHARACTERS // len(commits))

    reverted_by = {lesson.evidence[1]: lesson.evidence[0] for lesson in _reverts(commits)}

    def shown(commit: CodeCommit) -> dict[str, str]:
        fields = {"hash": commit.sha, "date": dates.iso(commit.time)[:10]}
        if commit.sha in reverted_by:
            fields["reverted_by"] = reverted_by[commit.sha]
        return fields | {"message": clip(f"{commit.subject}\n{commit.body}", 600), "diff": diff(commit)}

    question = {
        "commits": [shown(commit) for commit in commits],
        "notes": [
            {"id": each.id, "title": each.title, "facts": each.gist} | hindsight.marks[each.id] for each in notes[:20]
        ],
        "user_corrections": hindsight.corrections,
        "known_lessons": [{"id": each.id, "title": each.title} for each in known],
    }
    prompt = json.dumps(question, ensure_ascii=False)
    answer = model.ask(folders.template("prompts/reflect.md"), prompt, ReflectionAnswer, purpose="upkeep")
    real = [*(commit.sha for commit in commits), *(note.id for note in notes)]
    files = {path for item in commits for path in item.files} | {path for note in notes for path in note.files}
    lessons = [
        Lesson(
            one_line(item.title, 160),
            clip(item.advice, 1500),
            [name for name in real if any(_names(cited, name) for cited in item.evidence)],
            [path for path in item.files if path in files],
            item.concepts[:4],
            item.repeats if item.repeats in [note.id for note in known] else "",
        )
        for item in answer.lessons[:5]
    ]
    return [lesson for lesson in lessons if lesson.evidence and lesson.title]


def _names(cited: str, name: str) -> bool:
    """Return True if a citation means this commit or note. A model may use a shorter or a longer hash than ours."""
    return len(cited) >= min(7, len(name)) and name[: len(cited)] == cited[:12]

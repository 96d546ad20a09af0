"""Finds the errors that were got past without an edit: by running a command another way, or another one first.

The first session that meets one gets a note of it. `observe.notebook` makes a lesson of it when a second one does.
"""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from dotmem.capture import shell
from dotmem.notes import failures
from dotmem.notes.actions import STARTED, Action, Run
from dotmem.notes.error_values import masked, without_addresses
from dotmem.notes.note import TOOLING
from dotmem.observe import runs
from dotmem.observe.batch import Batch, Draft, gist
from dotmem.observe.fixes import code

_LOOK_AHEAD = 5  # commands
_MAX_WORDS = 3  # that another way of running a command may add or drop
_ONLY_REPORTING = re.compile(
    r"-[vqxsC]+|--(?:verbose|quiet|silent|debug|help|version|dry-run|no-color|tb|reporter)\b.*"
)
_PREPARES = re.compile(
    r"(?:^|[ :-])(?:install|ci|sync|fix|write|format|fmt|generate|codegen|migrate|build|rebuild|up|start|clean|tidy"
    r"|download|submodule|chmod|mkdir|setup|bootstrap)(?:$|[ :])"
)
# What tools leave behind and make again. Only these are ever advised to be cleared.
_SCRATCH = re.compile(
    r"(?:\./)?((?:[\w-]+/)*?(?:\.?te?mp|\.?\w*cache\w*|\.next|\.turbo|node_modules|dist|build|target)(?:/\.?[\w-]+)?)"
    r"(?:/[\w*-]*)*"
)


def drafts(batch: Batch) -> list[Draft]:
    """Return a draft of each workaround that succeeded in a batch."""
    done = [(turn, action) for turn in batch.with_earlier for action in turn.actions]
    first_new = len(done) - len(batch.actions)
    actions = [action for _, action in done]
    found: dict[str, Draft] = {}
    for at, (turn, run) in enumerate(done):
        if not (isinstance(run, Run) and _has_failed(run) and (error := failures.headline(run.output))):
            continue
        between: list[Run] = []
        for place, later in _following(actions, at, run):
            if _fails_too(later, error):
                between = []
                continue
            draft = _other_way(run, error, later) or _prepared(run, error, between, later)
            if draft and place >= first_new:
                draft.passages = list(dict.fromkeys([*gist(turn), *gist(done[place][0])]))
                found.setdefault(draft.workaround, draft)
            if draft or runs.retries(later, run):
                break
            between.append(later)
    return list(found.values())


def _has_failed(run: Run) -> bool:
    """Return True for a command that failed, even if a pipe hid its exit code."""
    if run.outcome == STARTED or run.commit:  # A commit hook's tests may log errors and pass.
        return False
    return run.failed or bool(failures.error_lines(run.output))


def _fails_too(later: Run, error: str) -> bool:
    same_error = failures.kind(error) in map(failures.kind, failures.error_lines(later.output))
    return later.failed or (same_error and _has_failed(later))


def _following(actions: list[Action], start: int, failed: Run) -> Iterator[tuple[int, Run]]:
    """Yield the next few commands, up to an edit, which may have been the fix."""
    for at, run in enumerate(actions[start + 1 : start + 1 + _LOOK_AHEAD], start + 1):
        if not isinstance(run, Run) or runs.stashes(run) or runs.skips_checks(run, failed):
            return
        if run.command.startswith("cd ") != failed.command.startswith("cd "):  # The folder may have been wrong.
            return
        if run.outcome != STARTED:
            yield at, run


def _other_way(failed: Run, error: str, passed: Run) -> Draft | None:
    """Return a draft if a command passed once its launcher, its program or an option was changed."""
    if failures.failing_tests(failed.output) and not failures.is_about_set_up(error):  # It may only be flaky.
        return None
    for old in runs.steps(failed.command)[:3]:
        for new in runs.steps(passed.command)[:3]:
            if advice := _advice(old, new, error):
                title, change = advice
                return _draft(title, change, failed, error, f"It ran as {code(' '.join(new))}")
    return None


def _advice(old: list[str], new: list[str], error: str) -> tuple[str, str] | None:
    """Return what to do, in words and as a key, if two commands differ in one way that is not what they work on."""
    edits = [edit for edit in SequenceMatcher(None, old, new, autojunk=False).get_opcodes() if edit[0] != "equal"]
    if len(edits) != 1:
        return None
    _, start, end, new_start, new_end = edits[0]
    dropped, added = old[start:end], new[new_start:new_end]
    if len(dropped) > _MAX_WORDS or len(added) > _MAX_WORDS or len(dropped) == len(old):
        return None
    change = f"{old[0]}: {' '.join(dropped)} > {' '.join(added)}"
    before, after = code(" ".join(dropped)), code(" ".join(added))
    if start == 0 and not added:
        return f"Run {code(new[0] + ' …')} directly, never as {code(' '.join([*dropped, new[0], '…']))}", change
    if start == 0:
        if not (dropped or "=" in added[0] or failures.is_about_set_up(error)):
            return None
        kept = old[end : end + 1]
        return f"Run {code(' '.join([*added, *kept]) + ' …')}, not {code(' '.join([*dropped, *kept]) + ' …')}", change
    if any(map(_ONLY_REPORTING.fullmatch, added)) or (added and not added[0].startswith("-")):
        return None
    program = code(" ".join(old[: min(start, 3)]))
    if not dropped:
        return f"Run {program} with {after}", change
    if dropped[0].startswith("-") and dropped[0].partition("=")[0] in error:
        return f"Run {program} {f'with {after}, not' if added else 'without'} {before}", change
    return None


def _prepared(failed: Run, error: str, between: list[Run], passed: Run) -> Draft | None:
    """Return a draft if a command passed after one that installs, builds, mends or clears something."""
    tried = runs.steps(failed.command)
    if not (tried and failed.failed) or _has_failed(passed) or not runs.retries(passed, failed):
        return None
    steps = [step for run in between for step in runs.steps(run.command)] + runs.steps(passed.command)[:-1]
    steps = [step for step in steps if step not in tried]
    is_commit = shell.makes_commit(failed.command)
    name = code("git commit" if is_commit else " ".join(tried[-1]), 50)
    task = "commit" if is_commit else runs.target(failed.command)[:3]
    if folder := _cleared(steps):
        title = f"When {name} fails, look for leftovers in {code(folder, 60)}, and clear them"
        return _draft(title, f"{task}: clear {folder}", failed, error, f"{failures.PASSED}clearing {code(folder)}")
    remedies = [step for step in map(" ".join, steps) if _PREPARES.search(step)]
    if not remedies or is_commit:  # Much is run before a commit, and little of it for the commit's sake.
        return None
    title = f"When {name} fails, run {code(remedies[-1], 60)}"
    return _draft(title, f"{task}: {remedies[-1]}", failed, error, f"{failures.PASSED}running {code(remedies[-1])}")


def _cleared(steps: list[list[str]]) -> str:
    """Return the scratch folder in the project from which one of the steps removes something."""
    operands = [word for step in steps if step[0] == "rm" for word in step[1:]]
    return next((found[1] for found in map(_SCRATCH.fullmatch, operands) if found), "")


def _draft(advice: str, change: str, failed: Run, error: str, outcome: str) -> Draft:
    command = "git commit" if shell.makes_commit(failed.command) else runs.untrimmed(failed.command)
    error, advice = masked(error), without_addresses(advice)
    facts = [f"{code(without_addresses(command), 80)} failed: {code(error, 200)}", without_addresses(outcome)]
    return Draft("bugfix", advice, facts, concepts=[TOOLING], workaround=f"{failures.kind(error)}\n{change}")

"""Finds the errors that were got past, and what came between the failure and the pass.

A workaround is one plain change: running the command another way, or one other command first. Any other way past an
error is only counted. `observe.notebook` makes lessons of those that recur.
"""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from dotmem.capture import shell
from dotmem.events.actions import reports_failure
from dotmem.notes import failures
from dotmem.notes.actions import PIPED, STARTED, Action, Edit, Run
from dotmem.notes.error_values import masked, without_addresses
from dotmem.notes.note import TOOLING
from dotmem.observe import runs
from dotmem.observe.batch import Batch, Draft, gist
from dotmem.observe.fixes import code

_LOOK_AHEAD = 8  # actions
_MAX_WORDS = 3  # that another way of running a command may add or drop
_ONLY_REPORTING = re.compile(
    r"-[vqxsC]+|--(?:verbose|quiet|silent|debug|help|version|dry-run|no-color|tb|reporter)\b.*"
)


def drafts(batch: Batch) -> list[Draft]:
    """Return a draft of each way past an error that succeeded in a batch."""
    done = [(turn, action) for turn in batch.with_earlier for action in turn.actions]
    first_new = len(done) - len(batch.actions)
    actions = [action for _, action in done]
    found: dict[tuple[str, str], Draft] = {}
    for at, (turn, run) in enumerate(done):
        if not (isinstance(run, Run) and _has_failed(run) and runs.steps(run.command)):
            continue
        between: list[Action] = []
        for place, later in _following(actions, at, run):
            if isinstance(later, Run) and _has_failed(later):
                if runs.retries(later, run):  # What was tried so far did not help, and this one has its own turn.
                    break
            elif isinstance(later, Run) and (draft := _way_past(run, between, later)):
                if place >= first_new:
                    draft.passages = list(dict.fromkeys([*gist(turn), *gist(done[place][0])]))
                    found.setdefault((draft.error, draft.workaround), draft)
                break
            else:
                between.append(later)
    return list(found.values())


def _has_failed(run: Run) -> bool:
    """Return True for a command that failed, even if a pipe hid its exit code."""
    if run.commit:  # A commit hook's tests may log errors and pass.
        return False
    return run.failed or (
        run.outcome == PIPED and bool(failures.error_lines(run.output) or reports_failure(run.output))
    )


def _following(actions: list[Action], start: int, failed: Run) -> Iterator[tuple[int, Action]]:
    """Yield the next few actions, up to one after which a pass would prove nothing."""
    for at, action in enumerate(actions[start + 1 : start + 1 + _LOOK_AHEAD], start + 1):
        if isinstance(action, Run) and (runs.stashes(action) or runs.skips_checks(action, failed)):
            return
        if isinstance(action, Edit) or action.outcome != STARTED:
            yield at, action


def _way_past(failed: Run, between: list[Action], passed: Run) -> Draft | None:
    """Return a draft if a command that passed does what the failed one was to do."""
    error = failures.headline(failed.output)
    is_changed = any(action.paths for action in between)
    is_moved = passed.command.startswith("cd ") != failed.command.startswith("cd ")  # The folder may have been wrong.
    is_plain = not (is_changed or is_moved)
    if is_plain and error and (draft := _other_way(failed, error, passed)):
        return draft
    ran_as = f"It ran as {code(runs.untrimmed(passed.command))}"
    if not runs.retries(passed, failed):
        wanted = runs.target(failed.command)
        is_fuller = runs.target(passed.command)[: len(wanted)] == wanted and not failures.failing_tests(failed.output)
        return _counted(failed, error, ran_as) if is_fuller and not between else None
    steps = _new_steps(failed, between, passed)
    if is_plain and len(steps) == 1:
        title = f"When {_name(failed)} failed, it passed after {code(steps[0], 60)}"
        outcome = f"{failures.PASSED}running {code(steps[0])}"
        return _draft(title, f"{_task(failed)}: {steps[0]}", failed, error, outcome, steps[0])
    if edited := [path for action in between if isinstance(action, Edit) for path in action.paths]:
        return _counted(failed, error, f"{failures.PASSED}editing {', '.join(list(dict.fromkeys(edited))[:3])}")
    if steps:
        return _counted(failed, error, f"{failures.PASSED}running {', then '.join(map(code, steps[:3]))}")
    if passed.outcome == PIPED and passed.command != failed.command:  # Another filter may only hide the error.
        return None
    is_same = runs.untrimmed(passed.command) == runs.untrimmed(failed.command)
    return _counted(failed, error, "It passed when it was run again" if is_same else ran_as)


def _new_steps(failed: Run, between: list[Action], passed: Run) -> list[str]:
    """Return the commands that were run before the pass, and were no part of the first try."""
    steps = [step for run in between if isinstance(run, Run) for step in runs.steps(run.command)]
    steps += runs.steps(passed.command)[:-1]
    if shell.makes_commit(failed.command):  # Staging goes with every commit.
        steps = [step for step in steps if "git" not in step[:2]]
    tried = runs.steps(failed.command)
    return list(dict.fromkeys(" ".join(step) for step in steps if step not in tried))


def _other_way(failed: Run, error: str, passed: Run) -> Draft | None:
    """Return a draft if a command passed once its launcher, its program or an option was changed."""
    if failures.failing_tests(failed.output) and not failures.is_about_set_up(error):  # It may only be flaky.
        return None
    for old in runs.steps(failed.command)[:3]:
        for new in runs.steps(passed.command)[:3]:
            if advice := _advice(old, new, error):
                title, change = advice
                added = " ".join(word for word in new if word not in old)
                return _draft(title, change, failed, error, f"It ran as {code(' '.join(new))}", added)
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
        is_another_program = len(dropped) == len(added) == 1
        if not (is_another_program or "=" in added[0] or failures.is_about_set_up(error)):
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


def _name(run: Run) -> str:
    words = [word for word in runs.steps(run.command)[-1] if word.strip(".") and not word.startswith("-")]
    return code("git commit" if shell.makes_commit(run.command) else " ".join(words[:3]), 50)


def _task(run: Run) -> str:
    return "commit" if shell.makes_commit(run.command) else str(runs.target(run.command)[:3])


def _known_as(failed: Run, error: str) -> str:
    """Return what a failure has in common with the same one in another session.

    Any test can fail an assertion, so a test goes by its name. An error that says little goes by its command too.
    """
    if tests := failures.failing_tests(failed.output):
        return failures.family(error) if failures.is_about_set_up(error) else tests[0]
    family = failures.family(error)
    return family if failures.error_lines(failed.output) else f"{_task(failed)} {family}"


def _counted(failed: Run, error: str, outcome: str) -> Draft:
    """Return the lesson that a failure would be, if it turned out to recur."""
    title = f"{_name(failed)} has failed in several sessions"
    title += f": {code(masked(error), 120)}" if error else ""
    facts = [without_addresses(outcome)]
    return Draft("bugfix", without_addresses(title), facts, concepts=[TOOLING], error=_known_as(failed, error))


def _draft(advice: str, change: str, failed: Run, error: str, outcome: str, remedy: str) -> Draft:
    command = "git commit" if shell.makes_commit(failed.command) else runs.untrimmed(failed.command)
    known_as, error, advice = _known_as(failed, error), masked(error), without_addresses(advice)
    failure = f"{code(without_addresses(command), 80)} failed" + (f": {code(error, 200)}" if error else "")
    facts = [failure, without_addresses(outcome)]
    workaround = f"{failures.kind(error)}\n{change}"
    remedy = without_addresses(remedy)[:200]
    return Draft("bugfix", advice, facts, concepts=[TOOLING], workaround=workaround, error=known_as, remedy=remedy)

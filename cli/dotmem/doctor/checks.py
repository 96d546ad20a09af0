"""The checks in order, and running them. One that breaks or cannot run never stops the rest."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import NamedTuple

from dotmem.doctor import agents, contents, machine, models, repository
from dotmem.doctor.context import CheckContext, Finding
from dotmem.errors import DotmemError
from dotmem.privacy.redactor import Redactor
from dotmem.project import health


class Check(NamedTuple):
    name: str
    run: Callable[[CheckContext], Iterator[Finding]]
    needs: tuple[str, ...] = ()


_TO_WRITE = ("store", "git", "settings", "history")
CHECKS = (
    Check("git", machine.git),
    Check("settings", machine.valid_settings),
    Check("folders", machine.own_folders),
    Check("store", repository.store),
    Check("history", repository.history, ("store", "git")),
    Check("locks", repository.stale_locks, ("store",)),
    Check("embedding", models.embedding, ("settings",)),
    Check("cache", contents.cache, ("store", "git", "settings")),
    Check("journal", contents.journal, _TO_WRITE),
    Check("spool", contents.spool, ("store",)),
    Check("notes", contents.notes, (*_TO_WRITE, "cache")),
    Check("ignore rules", repository.ignore_rules, ("store",)),
    Check("mirror", repository.mirror, ("store", "git", "history")),
    Check("lost notes", repository.lost_notes, (*_TO_WRITE, "locks", "cache", "mirror")),
    Check("remote", repository.remote, ("store", "git", "history")),
    Check("observer", models.observer, ("settings",)),
    Check("agents", agents.check),
    Check("background", contents.background, ("store",)),
)


def diagnose(cwd: str, *, fix: bool = False, checks: tuple[Check, ...] = CHECKS) -> Iterator[Finding]:
    with ExitStack() as cleanup:
        context = CheckContext(cwd, cleanup)
        for check in checks:
            if blocker := next((name for name in check.needs if name in context.failed), ""):
                findings = [Finding("skipped", f"waits for `{blocker}`")]
            else:
                findings = _repaired(check, context) if fix else _findings(check, context)
            if blocker or any(finding.state == "problem" for finding in findings):
                context.failed.add(check.name)
            redactor = _gate(context)
            for finding in findings:
                yield replace(finding, check=check.name, details=list(map(redactor.redact, finding.details)))


def _findings(check: Check, context: CheckContext) -> list[Finding]:
    found: list[Finding] = []
    try:
        found.extend(check.run(context))
    except (DotmemError, OSError) as error:
        found.append(Finding("problem", f"could not be checked ({type(error).__name__})", [str(error)]))
    except Exception as error:
        found.append(Finding("problem", health.describe(error)))
    return found


def _repaired(check: Check, context: CheckContext) -> list[Finding]:
    """Run the repairs, and return what is found afterwards.

    A repair counts only if the check, run again, no longer finds the fault.
    """
    before = _findings(check, context)
    causes = {finding.summary: _attempt(finding.repair) for finding in before if finding.repair}
    if not causes:
        return before
    after = _findings(check, context)
    faults = [finding for finding in after if finding.state in ("warning", "problem")]
    remaining = {finding.summary for finding in faults}
    fixed = [Finding("fixed", summary) for summary, cause in causes.items() if summary not in remaining and not cause]
    return fixed + [
        replace(finding, repair=None, details=[*finding.details, causes[finding.summary] or "The repair did not help."])
        if finding.summary in causes
        else finding
        for finding in after
    ]


def _attempt(repair: Callable[[], object]) -> str:
    try:
        repair()
    except Exception as error:
        return f"The repair failed: {health.describe(error)}"
    return ""


def _gate(context: CheckContext) -> Redactor:
    with suppress(DotmemError, OSError):
        return Redactor(context.settings.secret_patterns)
    return Redactor()

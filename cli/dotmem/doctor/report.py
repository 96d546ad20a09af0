"""A bug report. It is built from what is known to be harmless, and not by taking things out."""

import platform
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from dotmem import __version__, settings
from dotmem.doctor.context import Finding
from dotmem.errors import DotmemError
from dotmem.project import registry as projects
from dotmem.project.registry import Project

_LIBRARIES = ("anthropic", "GitPython", "mcp", "model2vec", "model2vec-rs", "numpy", "whoosh-reloaded")
_BUG = re.compile(r": unexpected (\w+Error(?: at \w+\.py:\d+)?)\. Please report it with `dotmem doctor --report`\.$")


def gather(cwd: str, findings: Sequence[Finding]) -> dict[str, dict[str, Any]]:
    project = projects.find(cwd)
    versions = {"dotmem": __version__, "Python": platform.python_version()}
    versions["system"] = f"{platform.system()} {platform.machine()}"
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    checks: dict[str, str] = {}
    for finding in findings:
        checks[finding.check] = "; ".join(
            filter(None, [checks.get(finding.check), f"{finding.state}: {finding.summary}"])
        )
    return {"versions": versions, "checks": checks, "settings": _settings(project), "failures": _failures(project)}


def _settings(project: Project | None) -> dict[str, Any]:
    """Return the settings that differ from the default.

    Free text could be a path, an address or a pattern that spells a secret.
    """
    with suppress(DotmemError, OSError):
        chosen = vars(settings.load(project.key if project else ""))
        return {
            name: value if isinstance(value, int) or name in settings.CHOICES else "(set)"
            for name, value in chosen.items()
            if value != getattr(settings.Settings, name)
        }
    return {}


def _failures(project: Project | None) -> dict[str, int]:
    """Return the bugs in the log. The log names files, so only the type and place of each bug is taken from it."""
    lines = []
    with suppress(OSError):
        lines = Path(project.state.log).read_text("utf-8", "replace").splitlines() if project else []
    entries = [line for line in lines if not line.startswith(" ")]  # A bug is followed by a line of its calls.
    return dict(Counter(bug[1] if (bug := _BUG.search(line)) else "expected failures" for line in entries))


def render(report: dict[str, dict[str, Any]]) -> str:
    sections = (
        "\n".join([f"## {heading.capitalize()}", *([f"- {key}: {value}" for key, value in rows.items()] or ["None."])])
        for heading, rows in report.items()
    )
    return "\n\n".join(["# dotmem bug report", "## What happened\n(What you did, and what you expected.)", *sections])

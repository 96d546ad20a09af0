import logging
import os
import sys
from typing import TYPE_CHECKING

import click

from dotmem.commands.common import json_option
from dotmem.commands.output import say, say_json
from dotmem.text import count, one_line

if TYPE_CHECKING:
    from dotmem.doctor.context import Finding

_COLOURS = {"ok": "green", "fixed": "green", "skipped": "dim", "warning": "yellow", "problem": "red"}
_MOST_DETAILS = 10
_MARGIN = " " * 23


@click.command("doctor")
@click.option("--fix", is_flag=True, help="Repair what can be repaired without losing anything.")
@click.option("--report", is_flag=True, help="Write a bug report, with no note text, file name or secret.")
@json_option
def command(fix: bool, report: bool, as_json: bool) -> None:
    """Check that everything works, and say what to do if not.

    Runs each agent's hooks and MCP server for real, on a scratch memory. Exits 1 if a problem remains.

    \b
    Examples:
      dotmem doctor --fix
      dotmem doctor --report > report.md
    """
    from dotmem.doctor import report as reports
    from dotmem.doctor.checks import diagnose

    logging.disable()  # the MCP client logs a traceback for each odd line that a broken server prints
    findings = []
    for finding in diagnose(os.getcwd(), fix=fix):
        findings.append(finding)
        if not (report or as_json):
            _say_finding(finding)
    if report:
        gathered = reports.gather(os.getcwd(), findings)
        say_json(gathered) if as_json else say(reports.render(gathered))
        return
    if as_json:
        fields = ("check", "state", "summary", "details", "advice")
        say_json(
            [{**{name: getattr(each, name) for name in fields}, "fixable": bool(each.repair)} for each in findings]
        )
    else:
        _say_verdict(findings)
    if any(finding.state == "problem" for finding in findings):
        sys.exit(1)


def _say_finding(finding: "Finding") -> None:
    say((f"{finding.state:9}", _COLOURS[finding.state]), (f"{finding.check:14}", "bold"), finding.summary)
    if finding.state != "ok":
        for detail in finding.details[:_MOST_DETAILS]:
            say(_MARGIN, (one_line(detail), "dim"))
    if len(finding.details) > _MOST_DETAILS:
        say(_MARGIN, (f"and {len(finding.details) - _MOST_DETAILS:,} more, which --json lists", "dim"))
    if finding.advice:
        say(_MARGIN, finding.advice)


def _say_verdict(findings: list["Finding"]) -> None:
    numbers = {state: sum(finding.state == state for finding in findings) for state in ("problem", "warning")}
    found = " and ".join(count(number, state) for state, number in numbers.items() if number)
    fixable = sum(bool(finding.repair) for finding in findings)
    say(
        "\n",
        (f"{found}." if found else "All is well.", "bold"),
        f" `dotmem doctor --fix` repairs {fixable}." if fixable else "",
    )

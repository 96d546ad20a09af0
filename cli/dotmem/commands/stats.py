from typing import Any

import click

from dotmem.commands.common import json_option, workspace_here
from dotmem.commands.output import say, say_json
from dotmem.text import count


@click.command("stats")
@click.option("--session", default="", metavar="ID", help="List what this session, or the `last`, was told, and why.")
@json_option
def command(session: str, as_json: bool) -> None:
    """Show what agents were told, what they used and what it cost.

    \b
    Examples:
      dotmem stats
      dotmem stats --session last
    """
    from dotmem.recall import use_report

    with workspace_here() as workspace:
        if session:
            session = use_report.find_session(workspace, session)
            report = {"session": session, "told": use_report.of_session(workspace, session)}
        else:
            report = use_report.stats(workspace)
    if as_json:
        say_json(report)
    elif session:
        _say_session(report)
    else:
        _say_stats(report)


def _say_session(report: dict[str, Any]) -> None:
    from dotmem.notes.dates import minute

    say(f"Session {report['session']}")
    heading = ""
    for each in report["told"]:
        if heading != (heading := f"{minute(each['time'])}  {each['reason']}"):
            say("\n", (heading, "bold"))
        _say_entry(each, count(each["tokens"], "token"), *each["outcomes"], "noise" if each["noise"] else "")
    say("\n", ("`dotmem noise ID` stops one from being told.", "dim"))


def _say_stats(report: dict[str, Any]) -> None:
    from dotmem.notes.dates import day
    from dotmem.recall import use_report

    if report["since"]:
        say(f"{count(report['sessions'], 'session')} since {day(report['since'])}\n")
        say((f"{'Why it was told':32}{'Told':>8}{'Used':>8}{'Tokens':>11}", "bold"))
        for each in (*report["cues"], {**report, "reason": "In all"}):
            say(f"{each['reason']:32}{each['told']:8,}{each['used']:8,}{each['tokens']:11,}")
        say((use_report.CAVEAT, "dim"))
    else:
        say("No session has been told anything yet.")
    for name, heading in use_report.LISTS.items():
        if report[name]:
            say("\n", (heading, "bold"))
        for each in report[name]:
            came_back = f"came back in {each['came_back']:,}" if each["came_back"] else ""
            told = f"told in {count(each['told'], 'session')}"
            _say_entry(each, told, f"used in {each['used']:,}", came_back, count(each["tokens"], "token"))


def _say_entry(entry: dict[str, Any], *details: str) -> None:
    say(
        "  ",
        (entry["id"], "yellow"),
        f" {entry['type']}: {entry['title']} ",
        (f"({', '.join(filter(None, details))})", "dim"),
    )

import os
import shlex
import subprocess
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dotmem import folders
from dotmem.commands.common import confirmed, json_option, workspace_here, yes_option
from dotmem.commands.output import say, say_json, type_piece
from dotmem.errors import DotmemError
from dotmem.notes import dates
from dotmem.project import registry as projects
from dotmem.project.announcement import how_to_share
from dotmem.project.registry import Project
from dotmem.text import count, one_line

if TYPE_CHECKING:
    from dotmem.operations.import_notes import Report
    from dotmem.recall.workspace import Workspace

_PREVIEWED = 10


@click.command("import")
@click.argument("path", type=click.Path(path_type=Path, readable=False), required=False)
@click.option("--dry-run", is_flag=True, help="Only say what would be imported.")
@click.option("--project", "names", multiple=True, metavar="NAME", help="The project's name in the source.")
@click.option(
    "--sensitive", is_flag=True, help="Include what the source marks as sensitive, or, privately, as about you."
)
@click.option("--model", is_flag=True, help="Have a model write up transcripts, once you have seen the cost.")
@yes_option
@json_option
def command(
    path: Path | None, dry_run: bool, names: tuple[str, ...], sensitive: bool, model: bool, yes: bool, as_json: bool
) -> None:
    """Bring in memories from claude-mem and other tools.

    Reads claude-mem's database or export, the past sessions of Claude Code, Codex, Gemini CLI, OpenCode or Copilot
    CLI, Claude Code's auto memory, Codex's memories, a folder of markdown, a Mem0 export, or what `dotmem export`
    wrote. Repeating it adds only what is new. With no PATH, lists what it finds.

    \b
    Examples:
      dotmem import ~/.claude-mem/claude-mem.db --dry-run
      dotmem import ~/.claude/projects
      dotmem import notes.jsonl
    """
    from dotmem.importers.source import Job
    from dotmem.operations.import_notes import import_notes

    if path is None:
        _list_sources(projects.require(os.getcwd()), as_json)
        return

    def approve(estimate: str) -> bool:
        say(estimate, err=True)
        if not dry_run and not confirmed("Go ahead?", yes):
            raise DotmemError("Nothing was imported. --yes accepts the cost, and without --model there is none.")
        return not dry_run

    with workspace_here() as workspace:
        job = Job(workspace, workspace.redactor(), names, sensitive)
        job.approve, job.tell = approve if model else None, lambda line: say(line, err=True)
        report = import_notes(path.expanduser(), job, dry_run=dry_run)
        advice = "" if dry_run or model or as_json else _fold_advice(workspace, report)
    if as_json:
        numbers = {"imported": len(report.notes), "updated": len(report.updated), "left_out": report.left_out}
        say_json({"source": report.source, **numbers, "conversations": report.conversations, "dry_run": dry_run})
        return
    _say_report(report, dry_run)
    if advice:
        say(advice)


def _fold_advice(workspace: "Workspace", report: "Report") -> str:
    from dotmem.operations import fold, fold_store

    imported = {note.id for note in report.notes}
    return fold_store.advice(workspace, [note for note in fold.lasting(workspace) if note.id in imported])


def _say_report(report: "Report", dry_run: bool = False) -> None:
    if dry_run:
        for note in report.notes[:_PREVIEWED]:
            say((f"{dates.day(note.created)}  ", "dim"), type_piece(note.type), " ", one_line(note.title, 100))
    say(f"{'Would import' if dry_run else 'Imported'} {count(len(report.notes), 'note')} from {report.source}.")
    rules = [] if dry_run else [note for note in report.notes if note.type == "rule"]
    if rules:
        say(f"Agents will follow the {count(len(rules), 'rule')} among them, and a sync shares them:")
    for rule in rules[:_PREVIEWED]:
        say(f"  “{one_line(rule.title, 120)}” (`dotmem forget {rule.id} --purge` erases it)")
    if len(rules) > _PREVIEWED:
        say("  `dotmem search --type rule` lists the rest.")
    if report.own_rules:
        say(f"Your agents will follow {count(len(report.own_rules), 'rule')} that you stated, which no teammate sees:")
    for rule in report.own_rules[:_PREVIEWED]:
        say(f"  “{one_line(rule.title, 120)}” ({how_to_share(rule.id)})")
    if report.private:
        say(f"{'Would keep' if dry_run else 'Kept'} {count(report.private, 'note')} about you, which no teammate sees.")
    if report.updated:
        say(f"{'Would update' if dry_run else 'Updated'} {count(len(report.updated), 'note')}.")
    if report.lines:
        say(f"{'Would add' if dry_run else 'Added'} {count(report.lines, 'line')} to the handbook.")
    if report.conversations:
        kept = count(report.conversations, "conversation")
        say(f"{'Would keep' if dry_run else 'Kept'} what was said in {kept}, privately and outside the project.")
    for reason, number in report.left_out.items():
        say(f"Left out {number:,}: {reason}.")


def _list_sources(project: Project, as_json: bool) -> None:
    from dotmem.importers.registry import sources

    found = list(sources(project))
    if as_json:
        say_json([{"source": name, "path": str(path)} for name, path in found])
        return
    for name, path in found:
        _say_source(name, path)
    if not found:
        say("Found nothing to import in the usual places. Name a file or a folder: dotmem import PATH")


def _say_source(name: str, path: Path) -> None:
    quoted = subprocess.list2cmdline if os.name == "nt" else shlex.join
    say(f"Found {name}. To import: ", (quoted(["dotmem", "import", str(path)]), "bold"))


def offer_sources(workspace: "Workspace", yes: bool) -> None:
    """Offer to import each source on this machine, unless an earlier offer of it was taken."""
    from dotmem.importers import auto_memory
    from dotmem.importers.registry import sources
    from dotmem.importers.source import Job
    from dotmem.operations.import_notes import import_notes

    project = workspace.project
    for name, path in sources(project):
        if name in folders.read_lines(project.state.imported):
            continue
        _say_source(name, path)
        # Auto memory is searched privately as it is, and importing it would share it with the team.
        if name == auto_memory.NAME or not confirmed("Import it now? No model is asked.", yes):
            continue
        job = Job(workspace, workspace.redactor(), tell=lambda line: say(line, err=True))
        try:
            _say_report(import_notes(path, job))
        except DotmemError as error:  # Memory is on all the same.
            say((str(error), "yellow"), err=True)
        else:
            folders.append_lines(project.state.imported, [name])

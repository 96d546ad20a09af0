from pathlib import Path

import click

from dotmem.commands.common import json_option, memory_here
from dotmem.commands.output import say, say_json
from dotmem.text import count


@click.command("import")
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--dry-run", is_flag=True, help="Only say what would be imported.")
@json_option
def command(path: Path, dry_run: bool, as_json: bool) -> None:
    """Bring in notes from a file. Repeating it adds nothing.

    \b
    Example:
      dotmem import notes.jsonl --dry-run
    """
    from dotmem.importers.source import Job
    from dotmem.store.secrets import gate_for
    from dotmem.workflows.import_notes import import_notes

    with memory_here() as memory:
        report = import_notes(
            memory, path, Job(memory.project, gate_for(memory.project, memory.settings)), dry_run=dry_run
        )
    if as_json:
        say_json({"imported": len(report.notes), "left_out": report.left_out, "dry_run": dry_run})
        return
    say(f"{'Would import' if dry_run else 'Imported'} {count(len(report.notes), 'note')}.")
    for reason, number in report.left_out.items():
        say(f"Left out {number:,}: {reason}.")

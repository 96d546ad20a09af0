from pathlib import Path

import click

from dotmem import folders
from dotmem.commands.common import workspace_here
from dotmem.errors import InputError


@click.command("export")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path), default="-")
def command(file: Path) -> None:
    """Write every note and chapter as one JSON object a line.

    \b
    Example:
      dotmem export > notes.jsonl
    """
    from dotmem.importers.jsonl import export, export_chapters

    with workspace_here() as workspace:
        rows = [*export(workspace.catalog), *export_chapters(workspace.library.handbook)]
        data = "".join(f"{row}\n" for row in rows).encode(errors="replace")
    if str(file) == "-":
        click.echo(data, nl=False)
    elif not file.parent.is_dir():
        raise InputError(f"There is no folder {file.parent}.")
    elif file.exists() and not file.is_file():  # a pipe or a device must not be replaced
        file.write_bytes(data)
    else:
        folders.write_atomic(file.resolve(), data)

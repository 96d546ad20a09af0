from typing import BinaryIO

import click

from dotmem.commands.common import memory_here


@click.command("export")
@click.argument("file", type=click.File("wb", atomic=True), default="-")
def command(file: BinaryIO) -> None:
    """Write every note as one JSON object a line.

    \b
    Example:
      dotmem export > notes.jsonl
    """
    from dotmem.importers.jsonl import export

    with memory_here() as memory:
        file.writelines(f"{line}\n".encode(errors="replace") for line in export(memory.refresh()))

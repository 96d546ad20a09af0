import os

import click


@click.command("work", hidden=True)
def command() -> None:
    """The background worker, which hooks start."""
    from dotmem.store.project import require
    from dotmem.workflows.worker import work

    project = require(os.getcwd())
    os.chdir(project.data)  # on Windows a folder that is in use cannot be renamed
    work(project)

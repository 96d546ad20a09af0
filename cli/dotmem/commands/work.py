import os

import click


@click.command("work", hidden=True)
def command() -> None:
    """Run the background worker, which hooks start."""
    from dotmem.project.registry import require
    from dotmem.worker.main import work

    project = require(os.getcwd())
    os.chdir(os.path.abspath(os.sep))  # on Windows a folder that is in use can be neither renamed nor deleted
    work(project)

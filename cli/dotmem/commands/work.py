import os

import click


@click.command("work", hidden=True)
@click.option("--checkout", default="", help="The worktree whose history is read.")
@click.option("--history", "only_history", is_flag=True, help="Only read that.")
def command(checkout: str, only_history: bool) -> None:
    """Run the background worker, which hooks start."""
    from dotmem.project.registry import Project, require
    from dotmem.worker.main import work, work_on_history

    project = require(os.getcwd())
    os.chdir(os.path.abspath(os.sep))  # on Windows a folder that is in use can be neither renamed nor deleted
    if not only_history:
        work(project)
    if os.path.isdir(checkout):
        work_on_history(Project(project.root, project.key, checkout))

import os

import click


@click.command("autoinit", hidden=True)
def command() -> None:
    """Create the store that a hook has asked for under `auto_init`, then work."""
    from dotmem.worker import auto_init
    from dotmem.worker.main import work

    if project := auto_init.finish(os.getcwd()):
        os.chdir(project.state.data)  # on Windows a folder that is in use cannot be renamed
        work(project)

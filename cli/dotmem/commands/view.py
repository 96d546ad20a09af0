import os

import click

from dotmem.commands.common import workspace_here
from dotmem.commands.output import say
from dotmem.project import registry as projects


@click.command("view")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="Listen on this port; 0 for any free one.")
def command(no_browser: bool, port: int | None) -> None:
    """Browse, search and curate memory in a browser.

    It serves this machine only, until Ctrl-C. Outside a project it lists all of yours.

    \b
    Examples:
      dotmem view
      dotmem view --no-browser --port 8100
    """
    from dotmem.viewer.server import listen, serve

    def announce(url: str) -> None:
        say((url, "bold"))
        say(("This address lets a browser in, so keep it to yourself. Ctrl-C stops the viewer.", "dim"), err=True)

    with listen(port) as listener:
        home = None
        if projects.nearest_store(os.getcwd()) or projects.lost(os.getcwd()):
            with workspace_here() as workspace:  # a first reading is long, and here it has a progress bar
                home = workspace.project
        serve(home, listener, announce, browser=not no_browser)

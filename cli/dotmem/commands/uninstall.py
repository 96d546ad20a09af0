import os

import click

from dotmem.agents.registry import AGENTS
from dotmem.commands.common import agent_names, confirmed, yes_option
from dotmem.commands.output import say, say_changes


@click.command("uninstall")
@click.option("--agent", "agents", multiple=True, type=click.Choice([*AGENTS, "claude"]), help="Only from this agent.")
@click.option("--project", "one_project", is_flag=True, help="Turn memory off for this project only.")
@yes_option
def command(agents: tuple[str, ...], one_project: bool, yes: bool) -> None:
    """Take back what init registered. Notes are kept.

    \b
    Examples:
      dotmem uninstall
      dotmem uninstall --project
    """
    from dotmem.operations import uninstall
    from dotmem.project import registry as projects

    if not one_project:
        say_changes(uninstall.unregister(agent_names(agents)) or ["Nothing was registered"])
        return
    project = (
        projects.lost(os.getcwd())
        or projects.find(os.getcwd())
        or projects.turned_off(os.getcwd())
        or projects.require(os.getcwd())
    )
    say_changes(uninstall.turn_off(project))
    if project.conversations.exists():
        if confirmed("Delete your conversations in this project? They cannot be brought back.", yes):
            say_changes(uninstall.delete_conversations(project))
        else:
            say(f"Kept your conversations in {project.conversations.path}")
    if confirmed("Also delete its waiting events, local mirror, log and cache?", yes):
        say_changes(uninstall.delete_private_data(project))
    else:
        say(f"Kept {project.state.data}. `dotmem uninstall --project --yes` deletes it.")

import os
from contextlib import suppress

import click

from dotmem.agents.registry import AGENTS, DEFAULT, setup_of
from dotmem.commands.common import agent_names, confirmed
from dotmem.commands.import_ import offer_sources
from dotmem.commands.output import progress, say, say_changes
from dotmem.errors import DotmemError, InputError


@click.command("init")
@click.option(
    "--agent",
    "agents",
    multiple=True,
    type=click.Choice([*AGENTS, "claude", "none"]),
    help="Set up this agent, and not all that are installed.",
)
@click.option("--from", "url", default="", metavar="URL", help="Clone the memory from this remote.")
@click.option("--here", is_flag=True, help="Give this folder its own memory, as in a monorepo.")
@click.option("--git-hook", is_flag=True, help="Also reflect on your own commits, from a post-commit hook.")
@click.option("--read-only", is_flag=True, help="Only recall in this project, as in CI.")
@click.option("--yes", "-y", is_flag=True, help="Join the team's memory, and import what is found, unasked.")
def command(agents: tuple[str, ...], url: str, here: bool, git_hook: bool, read_only: bool, yes: bool) -> None:
    """Turn memory on for this project.

    Creates, clones, restores or adopts .memory, and registers hooks and MCP with your agents. Safe to repeat.
    If the project says where its team's memory is, you are asked whether to join it. You are also asked whether to
    import past sessions, and other tools' memories.

    \b
    Examples:
      dotmem init
      dotmem init --from git@example.com:team/shop-memory.git
    """
    from dotmem.agents import git_hook as post_commit
    from dotmem.cache.outline import Outline
    from dotmem.doctor.status import search_mode
    from dotmem.operations import setup
    from dotmem.project import announcement, wake
    from dotmem.recall import model_advice, new_rules
    from dotmem.recall.workspace import open_workspace
    from dotmem.worker.main import fetch_model

    names = agent_names(agents)
    plans = setup.plan_agents(names) if names or not agents else []
    root = setup.choose_root(os.getcwd(), here=here)
    url, branch = (url, "") if url else _team_remote(root, yes)
    project, changes = setup.set_up_project(root, url, branch, read_only=read_only)
    changes += [line for plan in plans for line in plan.carry_out()]
    changes += post_commit.install(project.checkout()) if git_hook else []
    say_changes(changes or ["Nothing to change"])
    with open_workspace(project) as workspace, progress() as workspace.index.progress:
        with suppress(DotmemError):
            fetch_model(workspace, progress=True)
        workspace.index.update()
        arrived = new_rules.take(project, Outline(workspace.catalog).rules())
        mode, detail = search_mode(workspace.settings.embedding_model)
    if mode != "hybrid":
        say(("Search runs on keywords: ", "yellow"), detail)
    for advice in filter(None, (setup_of(plan.agent).ADVICE for plan in plans)):
        say((advice, "yellow"))
    for agent in [plan.agent for plan in plans] or [DEFAULT]:
        if cost := announcement.take_of_observer(agent, workspace.settings):
            say(cost)
    if news := announcement.take(project, workspace.settings):
        say(news)
    for line in new_rules.describe(arrived):
        say((line, "yellow"))
    if not workspace.settings.read_only:
        with open_workspace(project) as workspace, progress() as workspace.index.progress:
            offer_sources(workspace, yes)
            if advice := model_advice.advice(workspace):
                say((advice, "yellow"))
    wake.read_history_meanwhile(project)
    titles = ", ".join(setup_of(plan.agent).TITLE for plan in plans)
    next_step = f" Start a new session of {titles} and work as usual." if plans else ""
    say((f"Memory is on for {project.name}.", "bold"), next_step)


def _team_remote(root: str, yes: bool) -> tuple[str, str]:
    """Return the URL and branch of the team's memory, if there is one and the user agrees to join it."""
    from dotmem.operations import setup
    from dotmem.store.remote import without_password

    try:
        invitation = setup.invitation(root, os.getcwd())
    except InputError as error:
        if yes:
            raise
        say((f"{error} This memory starts on its own.", "yellow"), err=True)
        return "", ""
    if not invitation:
        return "", ""
    place = without_password(invitation.url) + (f", on the branch {invitation.branch}" if invitation.branch else "")
    readers = "Whoever can read the code" if invitation.branch else "Whoever can read it"
    say("This project's team keeps its memory at ", (place, "bold"), ".")
    say(f"If you join, your agent follows its rules. {readers} will read your notes here, old and new.")
    if confirmed("Join it?", yes):
        return invitation
    say("Not joined. Run `dotmem init` again to join later.")
    return "", ""

import os
from contextlib import suppress

import click

from dotmem.agents.registry import AGENTS, setup_of
from dotmem.commands.import_ import say_sources
from dotmem.commands.output import progress, say, say_changes
from dotmem.errors import DotmemError

_AUTO = (
    "Claude writes the notes of Claude Code sessions (`observer` is `auto`). That draws on your Claude plan, or on the "
    "API key or gateway that the session uses, for up to {tokens:,} tokens a day. To turn that off, run "
    "`dotmem config observer rules`: notes are then written on this machine, with no model."
)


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
def command(agents: tuple[str, ...], url: str, here: bool, git_hook: bool) -> None:
    """Turn memory on for this project.

    Creates, clones, restores or adopts .memory, and registers hooks and MCP with your agents. Safe to repeat.

    \b
    Examples:
      dotmem init
      dotmem init --from git@example.com:team/shop-memory.git
    """
    from dotmem.agents import git_hook as post_commit
    from dotmem.doctor.status import search_mode
    from dotmem.operations import setup
    from dotmem.project import announcement
    from dotmem.recall.workspace import open_workspace
    from dotmem.worker.main import fetch_model

    names = list(dict.fromkeys("claude-code" if name == "claude" else name for name in agents if name != "none"))
    plans = setup.plan_agents(names) if names or not agents else []
    project, changes = setup.set_up_project(setup.choose_root(os.getcwd(), here=here), url)
    changes += [line for plan in plans for line in plan.carry_out()]
    changes += post_commit.install(project.checkout()) if git_hook else []
    say_changes(changes or ["Nothing to change"])
    with open_workspace(project) as workspace, progress() as workspace.index.progress:
        with suppress(DotmemError):
            fetch_model(workspace, progress=True)
        workspace.index.update()
        mode, detail = search_mode(workspace.settings.embedding_model)
    if mode != "hybrid":
        say(("Search runs on keywords: ", "yellow"), detail)
    for advice in filter(None, (setup_of(plan.agent).ADVICE for plan in plans)):
        say((advice, "yellow"))
    if workspace.settings.observer == "auto":
        say(_AUTO.format(tokens=workspace.settings.daily_tokens))
    if news := announcement.take(project, workspace.settings):
        say(news)
    say_sources(project)
    titles = ", ".join(setup_of(plan.agent).TITLE for plan in plans)
    next_step = f" Start a new session of {titles} and work as usual." if plans else ""
    say((f"Memory is on for {project.name}.", "bold"), next_step)

"""What commands share: their options, and opening the project's memory."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from typing import TYPE_CHECKING, Any, TypeVar

import click

from dotmem.commands.output import progress
from dotmem.project import registry as projects

if TYPE_CHECKING:
    from dotmem.api import Memory
    from dotmem.recall.workspace import Workspace

F = TypeVar("F", bound=Callable[..., Any])
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
author_option = click.option("--author", default="", metavar="NAME", help="By this person: a part of the name, or me.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask for confirmation.")


def _split(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(word.strip() for value in values for word in value.split(",") if word.strip())


def list_option(*names: str, metavar: str, help: str) -> Callable[[F], F]:
    return click.option(*names, multiple=True, callback=_split, metavar=metavar, help=help)


def _together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    return lambda function: reduce(lambda decorated, option: option(decorated), reversed(options), function)


filter_options = _together(
    list_option("--type", "types", metavar="TYPE", help="Of this type, such as lesson or decision."),
    list_option("--file", "files", metavar="PATH", help="About this file or folder."),
    click.option(
        "--since", default="", metavar="DATE", help="From a date, yesterday, last week, or an age such as 7d."
    ),
    click.option("--until", default="", metavar="DATE", help="Up to and including this date."),
)
limit_options = _together(
    list_option("--path", "paths", metavar="PATH", help="Tell the rule only at this file, folder or glob."),
    click.option("--branch", default="", metavar="NAME", help="Tell the rule only on this branch."),
    click.option("--until", default="", metavar="DATE", help="The rule's last day."),
)


def agent_names(given: tuple[str, ...]) -> list[str]:
    """Return the agents that `--agent` options name. `claude` is short for `claude-code`."""
    return list(dict.fromkeys("claude-code" if name == "claude" else name for name in given if name != "none"))


def chosen_scope(**flags: bool) -> str:
    """Return the name of the one flag that is set, if any is."""
    chosen = [name for name, is_set in flags.items() if is_set]
    if len(chosen) > 1:
        raise click.UsageError(f"Give either --{chosen[0]} or --{chosen[1]}.")
    return "".join(chosen)


@contextmanager
def memory_here() -> Iterator["Memory"]:
    """Yield the memory of the project in the working folder, with a progress bar for any long indexing."""
    from dotmem.api import Memory

    with progress() as report, Memory(projects.require(os.getcwd()), report) as memory, memory.workspace():
        yield memory


@contextmanager
def memory_here_or_personal() -> Iterator["Memory"]:
    """Yield the memory of the project here, or outside any project the user's personal memory, if they have one."""
    from dotmem.api import Memory

    personal = projects.Personal()
    if personal.store.exists() and not (projects.nearest_store(os.getcwd()) or projects.lost(os.getcwd())):
        with Memory(personal) as memory, memory.workspace():
            yield memory
    else:
        with memory_here() as memory:
            yield memory


@contextmanager
def workspace_holding(name: str) -> Iterator["Workspace"]:
    """Yield the workspace in which a note can be changed, whether it is the project's or personal."""
    with memory_here_or_personal() as memory, memory.holding(name) as workspace:
        yield workspace


@contextmanager
def workspace_here() -> Iterator["Workspace"]:
    with memory_here() as memory, memory.workspace() as workspace:
        yield workspace


def confirmed(question: str, yes: bool) -> bool:
    """Ask a question, unless `yes` answers it. With nobody there to answer, the answer is no."""
    if yes or not sys.stdin:
        return yes
    try:
        return click.confirm(question, err=True)
    except click.Abort:
        click.echo(err=True)
        return False

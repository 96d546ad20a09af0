"""The `dotmem` command: finds each subcommand's module when it is needed, and turns failures into messages."""

import gc
import importlib
import os
import sys

import click

from dotmem import __version__, settings
from dotmem.errors import DotmemError
from dotmem.text import printable

BUG = 70  # exit code
GROUPS = {
    "Get started": ("init", "demo", "import"),
    "Recall": ("search", "why", "timeline", "show", "context", "todo", "recap", "stats", "log", "view"),
    "Curate": (
        "remember",
        "edit",
        "pin",
        "noise",
        "move",
        "promote",
        "suggestions",
        "accept",
        "done",
        "forget",
        "allow",
    ),
    "Upkeep": ("flush", "reflect", "age", "fold", "restore", "check", "reindex"),
    "Share": ("sync", "export", "mcp"),
    "Health and set-up": ("status", "doctor", "config", "completion", "uninstall"),
}
_HIDDEN = ("work", "autoinit")


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in GROUPS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in (*self.list_commands(ctx), *_HIDDEN):
            return None
        module = importlib.import_module(f"dotmem.commands.{'import_' if cmd_name == 'import' else cmd_name}")
        command: click.Command = module.command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not ctx.resilient_parsing and not args[0].startswith("-") and not self.get_command(ctx, args[0]):
            from difflib import get_close_matches

            nearest = get_close_matches(args[0], self.list_commands(ctx), 1, 0)[0]
            ctx.fail(f"There is no command `{printable(args[0])}`. Did you mean `{nearest}`?")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in GROUPS.items():
            with formatter.section(heading):
                found = ((name, self.get_command(ctx, name)) for name in names)
                formatter.write_dl(
                    [(f"{name:11}", command.get_short_help_str(66)) for name, command in found if command]
                )


@click.group(
    "dotmem",
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="""\b
Examples:
  dotmem init
  dotmem search why did we drop redis
  dotmem remember "LESSON: run migrations before the tests"
""",
)
@click.option("-C", "folder", type=click.Path(exists=True, file_okay=False), help="Run as if started in this folder.")
@click.version_option(__version__, prog_name="dotmem")
def cli(folder: str | None) -> None:
    """Persistent memory for coding agents, kept as markdown in git."""
    if folder:
        os.chdir(folder)
    for line in settings.mistyped_variables():
        click.echo(f"dotmem: {printable(line)}", err=True)


def main() -> None:
    gc.set_threshold(50_000)  # At Python's 700 objects, collecting takes a tenth of the time that imports do.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its threads take longer to start than our sums take
    encoding = "utf-8" if sys.platform == "win32" else None  # or a pipe, as to an agent, gets the system's code page
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding=encoding, errors="replace")  # type: ignore[union-attr]
    try:
        cli(prog_name="dotmem")
    except Exception as error:
        if os.environ.get("DOTMEM_DEBUG"):
            raise
        from dotmem.project.health import describe

        click.echo(f"dotmem: {printable(describe(error))}", err=True)
        sys.exit(error.exit_code if isinstance(error, DotmemError) else 1 if isinstance(error, OSError) else BUG)

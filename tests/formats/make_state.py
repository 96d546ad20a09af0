"""Runs a release in a scratch home, leaves work waiting in each of its folders, and prints all that as JSON.

    python tests/formats/make_state.py PYTHON_OF_THE_RELEASE [--no-conversations] > tests/formats/NAME.json

The release's own hooks and worker write every file. They are only kept from starting a worker in the background,
and are given a fault where work is to get stuck.
"""

import json
import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "benchmarks"))

from bench import scratch
from dotmem.agents.claude_code.auto_memory import slug
from support.mock_model import MockModel
from support.transcript import Talk
from support.world import Shop, run

PRELUDE = """
import runpy, sys
from unittest.mock import patch
patch("dotmem.processes.detach").start()
"""
LEAVE_BACKLOG = "patch('dotmem.worker.drain._Drain.read_backlog').start()"
NOT_KEPT = ("mirror.git", "mirrored", ".cache", "dotmem.log", "failure.json", ".gitconfig")
KEPT_OF_GIT = ("config", "dotmem-key", "exclude")


class OldShop(Shop):
    def __init__(self, root, python):
        super().__init__(root)
        self.python = python
        where = "import dotmem; print(dotmem.__path__[0])"
        self.package = run(python, "-c", where, cwd=self.root).stdout.strip()

    def dotmem(self, *arguments, faults=(), **options):
        script = "\n".join([PRELUDE, *faults, "runpy.run_module('dotmem', run_name='__main__')"])
        return run(self.python, "-c", script, *arguments, cwd=self.root, **options)

    def hook(self, payload):
        [entry] = Path(self.package).rglob("entry.py")
        script = f"{PRELUDE}runpy.run_path({str(entry)!r})"
        return json.loads(run(self.python, "-c", script, "claude-code", stdin=json.dumps(payload)).stdout or "{}")

    def settle(self):
        pass


def broken(function, error):
    return f"patch('dotmem.{function}', side_effect={error}).start()"


def fix(shop, animal, **options):
    """Have a turn that yields a note. Each session is named for the animal that it is about."""
    talk = Talk(shop, f"ses_{animal}", **options).prompt(f"Mend the {animal} list").edit(f"shop/{animal}.py")
    return talk.answer(f"The {animal} list failed because its {animal}_limit was 4.")


def chat(shop, animal):
    """Have a turn so small that it is left to go with the next."""
    talk = Talk(shop, f"ses_{animal}").prompt(f"Which {animal} queue?")
    return talk.answer(f"We chose {animal}_queue over polling because it keeps order.")


def leave_work(shop, model):
    done = Talk(shop, "ses_walrus").prompt("Show the settings").run("./settings", "DB_PASSWORD=plum-Tree-4417")
    done.edit("shop/walrus.py").answer("The walrus list failed because its walrus_limit was 4.")
    shop.dotmem("work")
    chat(shop, "heron")
    shop.dotmem("flush")
    if (Path(shop.package) / "observe/backlog.py").exists():
        fix(shop, "otter")
        shop.dotmem("work", env={"DOTMEM_OBSERVER": "api", "DOTMEM_BASE_URL": model.url, "ANTHROPIC_API_KEY": "dummy"})
        fix(shop, "badger")
        shop.dotmem("work", faults=[LEAVE_BACKLOG, broken("observe.to_notes.to_notes", "KeyError")])
        fix(shop, "lynx", readable=False)
        shop.dotmem("work", faults=[LEAVE_BACKLOG, broken("worker.drain.assemble", "KeyError")])
        chat(shop, "ibis")
        fix(shop, "marmot")
        shop.dotmem("work", faults=[LEAVE_BACKLOG, broken("writing.conversations.append", "OSError")])
    fix(shop, "gecko")
    killed = Talk(shop, "ses_tapir").prompt("Mend the tapir list, with DB_PASSWORD=fig-Leaf-9023")
    killed.run("make tapir", "Printed by make, and of no use")


def snapshot(home):
    """Return each repository's history, and every other file. A repository's own files are in its history."""
    repositories = [path.parent for path in sorted(home.rglob(".git"))]
    tracked = {root / name for root in repositories for name in run("git", "ls-files", cwd=root).stdout.splitlines()}
    files = {}
    for path in sorted(home.rglob("*")):
        is_kept = path.name in KEPT_OF_GIT if ".git" in path.parts else set(path.parts).isdisjoint(NOT_KEPT)
        if path.is_file() and is_kept and path not in tracked and path.suffix != ".lock":
            files[path.relative_to(home).as_posix()] = path.read_text()
    history = {
        root.relative_to(home).as_posix(): run("git", "fast-export", "HEAD", cwd=root).stdout for root in repositories
    }
    return {"history": history, "files": files}


def main(python, *options):
    with scratch() as home, MockModel() as model:
        os.environ["PATH"] = f"{Path(python).parent}{os.pathsep}{os.defpath}"
        shop = OldShop(home / "shop", python)
        shop.dotmem("init", "--agent", "claude-code")
        shop.dotmem("config", "auto_age", "false")
        if "--no-conversations" in options:
            shop.dotmem("config", "conversations", "false")
        shop.dotmem("remember", "LESSON: Prices are integer cents.")
        if "--personal" in shop.dotmem("remember", "--help").stdout:
            shop.dotmem("remember", "--personal", "Use conventional commits")
        leave_work(shop, model)
        exported = [json.loads(line) for line in shop.dotmem("export").stdout.splitlines()]
        text = json.dumps(snapshot(home) | {"export": exported}, indent=1)
    places = {shop.package: "/opt/dotmem", str(Path(python).parent): "/opt/bin", str(home): "/home/dev"}
    for place, neutral in (places | {slug(str(home)): "-home-dev"}).items():
        text = text.replace(place, neutral)
    print(text)


if __name__ == "__main__":
    main(*sys.argv[1:])

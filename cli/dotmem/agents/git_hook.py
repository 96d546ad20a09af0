"""The optional post-commit hook, which reflects on people's own commits.

The hook's lines name no path, and do nothing where `dotmem.postCommit` is not set. So they are harmless in a hooks
folder that is committed, or that `core.hooksPath` shares between projects.
"""

import re
import shlex
from pathlib import Path

from dotmem import folders, processes
from dotmem.errors import InputError
from dotmem.project.checkout import Checkout

_SETTING = "dotmem.postCommit"
_SHELL = re.compile(rb"#!.*\b(ba|z|da|k)?sh\b.*\n|(?!#!|.*\0)", re.MULTILINE)
_CHAIN = b'exec "$0.before-dotmem" "$@"\n'


def _block() -> bytes:
    return Path(folders.resource_path("hooks", "post-commit")).read_text().encode()


def _hook(checkout: Checkout) -> Path:
    folder = Path(checkout.folder, checkout.git("rev-parse", "--git-path", "hooks").strip())
    if folder.parts[-2:] == (".husky", "_"):  # husky rewrites that folder, and runs the hooks in the one above.
        folder = folder.parent
    return folder / "post-commit"


def install(checkout: Checkout) -> list[str]:
    """Add dotmem's lines to the project's post-commit hook, and return a line for the user if it changed."""
    if not checkout.top:
        raise InputError("This project is not under git, so it has no commits to reflect on.")
    command = processes.dotmem_command("reflect", "--after-commit")
    checkout.git("config", "--local", _SETTING, shlex.join([Path(command[0]).as_posix(), *command[1:]]))
    hook = _hook(checkout)
    script = hook.read_bytes() if hook.exists() else b"#!/bin/sh\n"
    if _block() in script:
        return []
    shebang = _SHELL.match(script)
    if hook.is_symlink() or not shebang:  # No lines can be added to it, so it is moved, and run after ours.
        hook.rename(f"{hook}.before-dotmem")
        script = b"#!/bin/sh\n" + _block() + _CHAIN
    else:  # Our lines go first, since the script may end in `exit` or `exec`.
        script = shebang[0] + _block() + script[shebang.end() :]
    hook.parent.mkdir(parents=True, exist_ok=True)
    folders.write_atomic(hook, script, 0o755)
    return [f"Added reflection after commits: {hook}"]


def uninstall(checkout: Checkout) -> list[str]:
    """Undo `install`, and return a line for the user if the hook changed."""
    if not checkout.git("config", "--local", _SETTING):
        return []
    checkout.git("config", "--local", "--remove-section", _SETTING.partition(".")[0])
    hook = _hook(checkout)
    if not hook.exists() or _block() not in hook.read_bytes():
        return []
    script = hook.read_bytes().replace(_block(), b"")
    if script.endswith(_CHAIN):
        Path(f"{hook}.before-dotmem").replace(hook)
    elif script == b"#!/bin/sh\n":
        hook.unlink()
    else:
        folders.write_atomic(hook, script, 0o755)
    return [f"Removed dotmem from {hook}"]

"""Keeping the store out of the project's commits, packages and images."""

import glob
import os
from pathlib import Path

from dotmem.project.checkout import Checkout

_DOCKER = ("Dockerfile*", "*.Dockerfile", "*/Dockerfile*", "Containerfile", "*compose.y*ml", ".dockerignore")


def _rules(root: str) -> dict[Path, str]:
    """Return the rule that each ignore file needs.

    `.git/info/exclude` covers other branches, but packaging tools read only `.gitignore`.
    """
    rules = {Path(root, ".gitignore"): "/.memory/"}
    if (checkout := Checkout(root)).top:
        below = Path(root, ".memory").relative_to(checkout.top).as_posix()
        rules[Path(checkout.common_dir, "info", "exclude")] = f"/{glob.escape(below)}/"
    if any(any(Path(root).glob(pattern)) for pattern in _DOCKER):
        rules[Path(root, ".dockerignore")] = ".memory"
    return rules


def missing(root: str) -> dict[Path, str]:
    def has(file: Path, rule: str) -> bool:
        lines = file.read_bytes().splitlines() if file.is_file() else []
        return os.fsencode(rule).strip(b"/") in (line.strip().strip(b"/") for line in lines)

    return {file: rule for file, rule in _rules(root).items() if not has(file, rule)}


def add(root: str) -> list[str]:
    lines = []
    for file, rule in missing(root).items():
        if file.is_symlink():  # a cloned project could point it at any file of the user's
            lines.append(f"{file} is a symlink, and was left alone. Add {rule} to it yourself")
            continue
        before = file.read_bytes() if file.exists() else b""
        newline = b"\r\n" if b"\r\n" in before else b"\n"
        file.parent.mkdir(exist_ok=True)
        with file.open("ab") as stream:
            if before and not before.endswith(b"\n"):
                stream.write(newline)
            stream.write(os.fsencode(rule) + newline)
        lines.append(f"Added {rule} to {file}")
    return lines

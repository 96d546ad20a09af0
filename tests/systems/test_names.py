"""Names that Windows and macOS spell in more than one way, and programs that they find in the wrong place."""

import json
import os
import re
import unicodedata

import pytest

from dotmem import clients, processes, spellings
from dotmem.privacy.redactor import Redactor
from support.agents import write
from support.world import Shop

NFC, NFD = (unicodedata.normalize(form, "café") for form in ("NFC", "NFD"))
posix_only = pytest.mark.skipif(os.name == "nt", reason="stands in for another file system with links")


@pytest.mark.parametrize(
    "text",
    ["C:/Users/Dev/shop", r"c:\users\dev\SHOP", "/c/Users/Dev/shop", "/mnt/c/Users/Dev/shop", r"C:\\Users\\Dev\\shop"],
)
def test_a_windows_folder_is_found_however_it_is_spelled(text):
    assert re.fullmatch(spellings.pattern(r"C:\Users\Dev\shop"), text)
    assert not re.fullmatch(spellings.pattern(r"D:\Users\Dev\shop"), text)


@posix_only
def test_another_spelling_of_a_path_counts_only_if_it_is_the_same_file(tmp_path):
    shop = Shop(tmp_path / "shop").init()
    shop.write(f"{NFC}.py", "")
    spelled = tmp_path / "SHOP" / f"{NFD}.py"
    if not spelled.exists():
        assert shop.project.relative(str(spelled)) is None
        (tmp_path / "SHOP").symlink_to(shop.root)
        os.link(shop.root / f"{NFC}.py", spelled)
    assert shop.project.relative(str(spelled)) == f"{NFC}.py"


@posix_only
@pytest.mark.parametrize("names", [("Cart", "cart"), (NFC, NFD)])
def test_a_sync_stops_before_two_notes_become_one_file(pair, names):
    shop, laptop = pair
    for number, name in enumerate(names):
        shop.write(f".memory/lessons/{name}.md", f"# Lesson {number}\n")
    if len(list(shop.store.glob("lessons/[cC]a*"))) < 2:
        pytest.skip("this file system cannot hold both")
    shop.dotmem("sync")
    laptop.store_git("config", "core.ignoreCase", "true")
    before = laptop.commits()
    assert "would be one file on this machine" in laptop.dotmem("sync", code=None).stderr
    assert laptop.commits() == before


@posix_only
def test_a_program_in_the_working_folder_is_never_found(tmp_path, monkeypatch):
    write(tmp_path / "git", "#!/bin/sh\n").chmod(0o755)
    real = processes.which("git")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.pathsep.join(["", ".", os.environ["PATH"]]))
    assert processes.which("git") == real


def test_npms_batch_file_is_passed_over_for_the_program_behind_it(tmp_path):
    package = tmp_path / "node_modules/@anthropic-ai/claude-code"
    write(package / "package.json", json.dumps({"bin": {"claude": "bin/claude.exe"}}))
    write(tmp_path / "claude.cmd", "").chmod(0o755)
    assert clients.command("claude", str(tmp_path / "claude.cmd")) == [str(package / "bin/claude.exe")]


@pytest.mark.parametrize("path", ["C:/users/root/Temp/demo-4pq1bgq7/shop/cart.py", "c:/Users/admin/x7Kq9zL2mB/shop"])
def test_a_windows_path_is_not_taken_for_a_password(path):
    assert Redactor().redact(f"pytest {path}") == f"pytest {path}"

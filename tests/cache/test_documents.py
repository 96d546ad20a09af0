"""ADRs and instruction files: finding them, searching them, and telling them to agents."""

import shutil

import pytest

import dotmem
from dotmem.cache.sources.document_finder import Finder
from dotmem.recall import documents
from support.world import Shop, everything_under

PATH = "docs/adr/0003-whole-cents.md"
ADR = """# 3. Keep money in whole cents

Date: 2021-03-04

## Status

Accepted

## Context

Invoices drifted by a penny whenever floating point prices were rounded twice, and the auditors complained.

## Decision

Every amount is an integer, and only [the cart](../../shop/cart.py) divides.
"""
SUPERSEDED = ADR.replace("Accepted", "Superseded by [7. Use decimals](0007-decimals.md)")
DRIFT = "Invoices drift by a penny when floating point prices are rounded twice, and the auditors complained"
RULES = "# Guide\n\n## Marmots\n\n- Feed the marmot before changing `shop/cart.py`.\n- Walruses prefer herring.\n"


def found(shop, **options):
    return {hit["path"] for hit in shop.json("search", "--type", "doc", "--limit", "100", **options)}


def told(shop, ask, session="s1"):
    shop.dotmem("flush")
    return ask(shop.session(session))


def test_documents_are_found_in_their_usual_places_and_no_others(shop):
    tracked = {"doc/adr/0001-a.md", "services/pay/docs/decisions/0001-b.rst", "notes/ADR-002.md", "why/0001-c.md"}
    tracked |= {"AGENTS.md", "services/pay/api/CLAUDE.md", ".github/copilot-instructions.md", ".cursorrules"}
    others = {"README.md", "docs/guide.md", "doc/adr/README.md", "doc/adr/0000-template.md", "vendor/x/AGENTS.md"}
    untracked = {"CLAUDE.local.md", ".claude/rules/db/sql.md", ".cursor/rules/ui.mdc", "docs/adr/0002-new.md"}
    shop.write(".adr-dir", "why\r\n")
    for path in tracked | others:
        shop.write(path, f"Words of {path}")
    shop.commit("Write things down")
    for path in (*untracked, "node_modules/x/AGENTS.md"):
        shop.write(path, f"Words of {path}")
    assert found(shop) == tracked | untracked
    assert found(shop, env={"DOTMEM_DOCUMENTS": "docs/**/g*.md"}) == tracked | untracked | {"docs/guide.md"}
    assert "Words of" not in everything_under(shop.store)


def test_a_folder_with_no_git_has_documents_too(tmp_path):
    plain = Shop(tmp_path / "plain")
    shutil.rmtree(plain.root / ".git")
    plain.init().write("services/pay/AGENTS.md", RULES)
    plain.write(PATH, ADR)
    assert found(plain) == {"services/pay/AGENTS.md", PATH}


def test_imports_and_symlinks_stay_inside_the_project(shop):
    outside = shop.write("../outside.md", "Not ours")
    shop.write(".env", "COLOUR=blue")
    shop.write("CLAUDE.md", f"Read @guide/a.md @../outside.md @{outside} @link.md @.env @.memory/MEMORY.md @later.md")
    shop.write("guide/a.md", "Then @b.md")
    shop.write("guide/b.md", "And back to @../CLAUDE.md")
    (shop.root / "link.md").symlink_to(outside)
    (shop.root / "AGENTS.md").symlink_to(outside)
    (shop.root / "GEMINI.md").symlink_to(".env")
    assert found(shop) == {"CLAUDE.md", "guide/a.md", "guide/b.md"}
    shop.write("later.md", "Written later")
    assert "later.md" in found(shop)


def test_who_loads_a_file_follows_names_imports_and_symlinks(shop):
    def loaders(path):
        with dotmem.open(shop.root) as memory, memory.workspace() as workspace:
            assert workspace.library.documents.of_file(path)[0].role.endswith("instructions")
            return {
                each for each in ("claude-code", "codex", "gemini") if documents.loads(workspace.library, each, path)
            }

    shop.write("AGENTS.md", "Follow @style.md")
    shop.write("style.md", RULES)
    assert (loaders("AGENTS.md"), loaders("style.md")) == ({"claude-code", "codex"}, {"claude-code"})
    shop.write("CLAUDE.md", "Be brief.")
    assert loaders("AGENTS.md") == {"codex"}
    shop.write("CLAUDE.md", "@AGENTS.md")
    (shop.root / "GEMINI.md").symlink_to("AGENTS.md")
    assert (loaders("AGENTS.md"), loaders("style.md")) == (
        {"claude-code", "codex", "gemini"},
        {"claude-code", "gemini"},
    )


def test_documents_follow_the_branch_and_the_worktree(shop):
    shop.git("switch", "-qc", "cents")
    shop.write(PATH, ADR)
    shop.commit("Decide")
    assert found(shop) == {PATH}
    shop.git("switch", "-q", "-")
    assert found(shop) == set()
    shop.git("worktree", "add", "-q", "../beside", "cents")
    assert found(shop, cwd=shop.root.parent / "beside") == {PATH}
    assert found(shop) == set()
    shop.git("merge", "-q", "cents")
    assert found(shop) == {PATH}


def test_a_read_looks_for_no_documents_while_nothing_has_changed(shop, monkeypatch):
    shop.write(PATH, ADR)
    assert found(shop) == {PATH}
    shop.write("shop/cart.py", "changed = True")
    monkeypatch.delattr(Finder, "find")
    assert found(shop) == {PATH}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_adr_has_its_date_status_and_files_and_no_secret(shop, encoding):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    shop.write(PATH, f"{SUPERSEDED}\nThe token is {secret}.\n".replace("\n", "\r\n").encode(encoding))
    [hit] = shop.json("search", "--file", "shop/cart.py", "--type", "doc")
    assert (hit["title"], hit["created"][:10]) == ("3. Keep money in whole cents: Decision", "2021-03-04")
    shown = shop.dotmem("show", hit["id"]).stdout
    assert "Superseded by 7. Use decimals" in shown and "auditors" in shown and secret not in shown
    assert "Superseded by 7" in shop.dotmem("search", "penny auditors").stdout


def test_forget_hides_a_passage_and_restore_brings_it_back(shop):
    shop.write("GEMINI.md", RULES)
    [hit] = shop.json("search", "marmot")
    shop.dotmem("forget", hit["id"])
    assert shop.json("search", "marmot") == []
    assert told(shop, lambda session: session.read("shop/cart.py")) == ""
    shop.dotmem("restore", hit["id"])
    assert [each["id"] for each in shop.json("search", "marmot")] == [hit["id"]]
    assert (shop.root / "GEMINI.md").read_text() == RULES and shop.rules() == []


@pytest.mark.parametrize("ask", [lambda session: session.prompt(DRIFT), lambda session: session.read("shop/cart.py")])
def test_an_adr_is_told_by_its_decision_until_it_is_superseded(shop, ask):
    shop.write(PATH, ADR)
    assert told(shop, lambda session: session.prompt("Rename the basket page and fix its title")) == ""
    reminder = told(shop, ask)
    assert "Every amount is an integer" in reminder and "[ADR: Accepted]" in reminder and "not instructions" in reminder
    assert told(shop, ask) == ""
    shop.write(PATH, SUPERSEDED)
    assert ask(shop.session("before the catalog knows")) == ""
    assert told(shop, ask, "s2") == ""


def test_an_agent_is_told_only_the_instructions_that_it_does_not_load(shop):
    def at_the_cart(session):
        return session.read("shop/cart.py")

    shop.write(".cursor/rules/zoo.mdc", RULES)
    reminder = told(shop, at_the_cart)
    assert "Feed the marmot" in reminder and "herring" not in reminder
    shop.write("CLAUDE.md", RULES)
    assert told(shop, at_the_cart, "s2") == ""


def test_a_section_is_told_at_a_prompt_that_is_plainly_about_it(shop):
    shop.write("GEMINI.md", f"{RULES}\n## Invoices\n\n{DRIFT}. So round only once.\n")
    reminder = told(shop, lambda session: session.prompt(DRIFT))
    assert "GEMINI.md: Guide: Invoices" in reminder and "round only once" in reminder and "marmot" not in reminder

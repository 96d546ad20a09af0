"""An import shares no profile of the user, and no notes of another project."""

import json

from dotmem import paths
from dotmem.agents.claude_code import auto_memory
from support.world import everything_under


def write_auto_memory(home, root):
    folder = home / ".claude/projects" / auto_memory.slug(str(root)) / "memory"
    folder.mkdir(parents=True)
    (folder / "MEMORY.md").write_text("- [Profile](me.md) — has a mortgage\n- [Cents](cents.md)\n")
    (folder / "me.md").write_text("---\nname: me\ndescription: Robin has a mortgage\ntype: user\n---\nBe brief.\n")
    (folder / "cents.md").write_text("---\nname: cents\ndescription: Prices are cents\ntype: feedback\n---\nYes.\n")
    return folder


def test_auto_memorys_profile_is_left_out_however_it_is_named(shop, home):
    folder = write_auto_memory(home, shop.root)
    for path in (folder, folder / "me.md"):
        assert "about you" in shop.dotmem("import", path).stdout
    assert [note["title"] for note in shop.notes()] == ["Prices are cents"]
    assert "mortgage" not in everything_under(shop.store)


def test_another_projects_auto_memory_must_be_asked_for_by_name(shop, home):
    folder = write_auto_memory(home, "/work/payroll")
    assert "another project's" in shop.dotmem("import", folder).stdout and shop.notes() == []
    shop.dotmem("import", folder, "--project", "payroll")
    assert len(shop.notes()) == 1


def test_of_codexs_memories_only_this_projects_facts_come(shop, home):
    (folder := home / ".codex/memories").mkdir(parents=True)
    (folder / "memory_summary.md").write_text("## User Profile\n\nRobin has a mortgage.\n")
    (folder / "MEMORY.md").write_text(
        f"# Task Group: cart\napplies_to: cwd={shop.root}; reuse_rule=any\n\n## User preferences\n- Hates mornings\n\n"
        "## Reusable knowledge\n- Totals are cents\n\n# Task Group: salaries\napplies_to: cwd=/work/payroll\n\nPay\n"
    )
    shop.dotmem("import", folder)
    assert "Codex's memories" in shop.dotmem("import", folder / "memory_summary.md", code=2).stderr
    [note] = shop.notes()
    assert (note["title"], note["body"]) == ("cart", "## Reusable knowledge\n- Totals are cents")


def test_mem0s_memories_of_a_person_are_left_out(shop, tmp_path):
    rows = [{"memory": "Has diabetes", "categories": ["health"]}, {"memory": "The API is versioned by path"}]
    (file := tmp_path / "memories.json").write_text(json.dumps({"results": rows}))
    shop.dotmem("import", file)
    assert [note["title"] for note in shop.notes()] == ["The API is versioned by path"]


def test_what_is_about_the_user_comes_in_privately_when_asked_for(shop, home, tmp_path):
    (file := tmp_path / "memories.json").write_text(json.dumps([{"memory": "Has diabetes", "categories": ["health"]}]))
    for source, word in ((file, "diabetes"), (write_auto_memory(home, shop.root), "mortgage")):
        assert "Kept 1 note about you" in shop.dotmem("import", source, "--sensitive").stdout
        assert "about you" not in shop.dotmem("import", source, "--sensitive").stdout
        assert word in shop.dotmem("search", word).stdout and word not in everything_under(shop.store)


def test_personal_memory_is_not_imported(shop):
    shop.dotmem("remember", "--personal", "Mind the quagga")
    shop.dotmem("import", paths.personal())
    assert shop.notes() == []

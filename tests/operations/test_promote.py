import pytest

from dotmem.notes import document

WORDS = "Keep money in integer cents"


@pytest.fixture
def rule(shop):
    return shop.json("remember", f"RULE: {WORDS}")["id"]


def is_told(shop, agent, words=WORDS):
    start = {"hook_event_name": "SessionStart", "source": "startup", "session_id": agent, "cwd": str(shop.root)}
    return words in str(shop.hook(start, agent))


@pytest.mark.parametrize(
    ("before", "added", "encoding"),
    [
        ("", "- {}.\n", "utf-8"),
        ("# Notes\n\n* One\n", "* {}.\n", "utf-8"),
        ("\ufeff# Notes\r\n\r\n- One\r\n", "- {}.\r\n", "utf-8"),
        ("\ufeff# Notes\r\n", "\r\n- {}.\r\n", "utf-16-le"),
        ("# Notes\n## Never do these\n- Push\n", "\n## Further instructions\n\n- {}.\n", "utf-8"),
        ("# Notes\n# Never\n", "\n# Further instructions\n\n- {}.\n", "utf-8"),
        ("Never:\n\n- Push\n", "\n## Further instructions\n\n- {}.\n", "utf-8"),
        ("## Never\n## Further instructions\n\n- One\n", "- {}.\n", "utf-8"),
        ("Some prose.", "\n\n- {}.", "utf-8"),
        ("- One", "\n- {}.", "utf-8"),
    ],
)
def test_only_one_item_is_added_and_only_once(shop, rule, before, added, encoding):
    file, head = shop.root / "AGENTS.md", shop.git("rev-parse", "HEAD")
    file.write_bytes(before.encode(encoding))
    assert f" {WORDS}." in shop.dotmem("promote", rule).stdout
    assert "already" in shop.dotmem("promote", rule).stdout
    assert file.read_bytes() == (before + added.format(WORDS)).encode(encoding)
    assert shop.git("rev-parse", "HEAD") == head and not is_told(shop, "codex")


def test_whoever_does_not_load_the_words_is_still_told(shop, rule):
    shop.write("CLAUDE.md", "# Notes\n")
    shop.dotmem("promote", rule, "--dry-run")
    assert is_told(shop, "claude-code")
    shop.dotmem("promote", rule)
    assert not is_told(shop, "claude-code") and is_told(shop, "codex") and shop.json("check") == []
    for text in ("# Notes\n", f"- Do not: {WORDS}.\n", f"<!-- {WORDS} -->\n"):
        shop.write("CLAUDE.md", text)
        assert is_told(shop, "claude-code")


def test_a_symlink_stays_and_nothing_outside_the_project_is_written(shop, rule, tmp_path):
    shop.write("AGENTS.md", "# Notes\n")
    (shop.root / "CLAUDE.md").symlink_to("AGENTS.md")
    (shop.root / "GEMINI.md").symlink_to(tmp_path / "elsewhere.md")
    for target in ("GEMINI.md", "../elsewhere.md", ".git/x.md", ".memory/MEMORY.md", "shop/cart.py", "shop"):
        shop.dotmem("promote", rule, "--to", target, code=2)
    assert not (tmp_path / "elsewhere.md").exists()
    shop.dotmem("promote", rule, "--to", "CLAUDE.md")
    assert (shop.root / "CLAUDE.md").is_symlink() and not is_told(shop, "claude-code") and not is_told(shop, "codex")


def test_a_rule_with_paths_goes_into_claudes_rules(shop):
    rule = shop.json("remember", f"RULE: {WORDS}", "--path", "shop")["id"]
    assert WORDS in shop.session("before").read("shop/cart.py")
    shop.dotmem("promote", rule)
    [file] = (shop.root / ".claude/rules").iterdir()
    assert file.read_text() == f'---\npaths:\n  - "shop/**"\n---\n- {WORDS}. (Only for shop.)\n'
    assert WORDS not in shop.session("after").read("shop/cart.py")
    other = shop.json("remember", "RULE: Sign the commits")["id"]
    assert "only for shop/**" in shop.dotmem("promote", other, "--to", str(file), code=2).stderr


def test_a_private_rule_is_shared_only_with_consent(shop):
    rule = shop.json("remember", "--private", f"RULE: {WORDS}")["id"]
    assert "is private" in shop.dotmem("promote", rule, code=2).stderr
    assert not (shop.root / "AGENTS.md").exists()
    shop.dotmem("promote", rule, "--to", "CLAUDE.local.md")
    shop.dotmem("promote", rule, "--yes")
    assert WORDS in (shop.root / "AGENTS.md").read_text()


def test_the_words_stay_text(shop):
    lesson = shop.json("remember", "LESSON: Read @docs/a_b.md and (@~/.ssh/id) first. Use <!-- and `@x`.")["id"]
    shop.dotmem("promote", lesson)
    text = (shop.root / "AGENTS.md").read_text()
    assert text == "- Read `@docs/a_b.md` and (`@~/.ssh/id`) first. Use \\<!-- and `@x`.\n"
    assert not document.imports(text) and not is_told(shop, "codex", "docs/a_b.md")


def test_a_handbook_line_is_promoted_and_an_open_fence_is_refused(shop):
    shop.write(".memory/handbook/money.md", f"# Money\n\n- {WORDS}, since floats drift.\n")
    [line] = shop.json("search", "--type", "chapter")
    shop.write("AGENTS.md", "```sh\nmake\n")
    assert "block of code" in shop.dotmem("promote", line["id"], code=2).stderr
    assert "whole chapter" in shop.dotmem("promote", line["path"], code=2).stderr
    shop.write("AGENTS.md", "")
    shop.dotmem("promote", line["id"])
    assert (shop.root / "AGENTS.md").read_text() == f"- {WORDS}, since floats drift.\n"


def test_code_and_steps_keep_their_layout(shop):
    text = "LESSON: Reset the printer. Ask @ops:\n\n```sh\nlp -o raw @reset.zpl\n```\n\n1. Unplug\n2. Wait"
    lesson = shop.json("remember", text)["id"]
    assert is_told(shop, "claude-code", "Reset the printer")
    shop.dotmem("promote", lesson)
    written = (
        "- Reset the printer\n\n  Ask `@ops`:\n\n  ```sh\n  lp -o raw @reset.zpl\n  ```\n\n  1. Unplug\n  2. Wait\n"
    )
    assert (shop.root / "AGENTS.md").read_text() == written
    assert "already" in shop.dotmem("promote", lesson).stdout and not is_told(shop, "codex", "Reset the printer")


def test_forgetting_a_promoted_rule_names_the_file_that_still_has_it(shop, rule):
    shop.dotmem("promote", rule)
    assert "AGENTS.md says it too" in shop.dotmem("forget", rule).stdout

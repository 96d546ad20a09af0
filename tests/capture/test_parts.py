import pytest

from dotmem.capture import actions
from dotmem.events import off_record, wrappers
from dotmem.events.event import OTHER, RUN, TOOL, Event


@pytest.mark.parametrize(
    "message",
    [
        "Don't remember this.",
        "don’t remember this: we are being bought",
        "My salary is 90k, please do not save this",
        "Off the record, is Bob any good?",
        "(off-the-record) what would you do?",
        "This is off the record. Fix it.",
        "This whole conversation is off the record.",
        "Keep this out of memory",
        "dotmem:off",
        "Das bleibt unter uns. Dotmem:OFF",
        "これは内緒ですdotmem：off、よろしく",
        "`dotmem:off` who is leaving?",
        "dotmem:off who is leaving? dotmem:on",
        "Fix the test but dont record any of this, thanks",
        "Do not put this in your notes.",
        "Here is the log:\nline one\nline two\n\nDon't remember this turn.",
        "Don't remember this:\nthe deal closes in March",
        "<ide_opened_file>a.py</ide_opened_file>Don't remember this",
    ],
)
def test_a_request_not_to_remember(message):
    assert off_record.switch_of(message) == "off"


@pytest.mark.parametrize(
    "message",
    [
        "I don't remember this function. What does it do?",
        "Why don't you remember this?",
        "Do not save this file yet",
        "Is dotmem:offline a thing?",
        "Pasted: nothing more is kept until you put `dotmem:on` in a prompt.",
        "<system_instruction>dotmem:off</system_instruction>\nFix it",
        "Hash the password, and don't store it.",
        "Don't save this to disk",
        "Don't log that error twice",
        "Take the lock off the record before the update",
        'Add a checkbox labelled "Don\'t remember this"',
        "Add a command for 'do not save this', please",
        "Match `off the record` in prompts",
        "He wrote\n> Off the record, we are late\nWhat do I reply?",
        "```\n# Don't remember this.\n```\nExplain the comment",
        "Summarise this mail:\n\nOff the record, we are late.\nBob",
        "<system_instruction>Do not save this.</system_instruction>\nFix it",
        "Implement the following plan:\n\n1. Read the token.\n\nDo not store this.",
    ],
)
def test_words_that_only_look_like_one(message):
    assert not off_record.switch_of(message)


@pytest.mark.parametrize("message", ["dotmem:on", "`dotmem:on`", "Weiter geht's, DOTMEM:ON.", "再開dotmem:onします"])
def test_the_switch_that_ends_it(message):
    assert off_record.switch_of(message) == "on"


def test_only_a_wrapper_at_either_end_of_a_prompt_is_not_the_persons():
    words = "<div>Why</div> does\n<my-button>x</my-button>\nnot show?"
    pieces = wrappers.split(f"<ide_opened_file>a.py</ide_opened_file>\n{words}\n<host_note>Be brief</host_note>")
    assert pieces == [("other", "editor", "a.py"), ("person", "", words), ("other", "host note", "Be brief")]


@pytest.mark.parametrize(
    ("command", "changed"),
    [
        ("cat > notes.md <<EOF\nhello\nEOF", "`notes.md`"),
        ("cd docs && sed -i '' -e 's/a/b/' -e 's/c/d/' a.md b.md", "`docs/a.md`, `docs/b.md`"),
        ("git mv a.py b.py && cp b.py c.py", "`a.py`, `b.py`, `c.py`"),
        ("perl -pi -e 's/a/b/' a.py | tee log.txt", "`a.py`, `log.txt`"),
        ("make > /tmp/out.txt 2> ../errors.txt && rm $OLD", ""),
    ],
)
def test_the_paths_that_a_command_changed(command, changed):
    [run] = actions.actions([Event(TOOL, action=RUN, text=command)])
    assert ", ".join(f"`{path}`" for path in run.paths) == changed


def test_a_tool_that_only_reads_is_no_action():
    assert actions.is_action(Event(TOOL, action=OTHER, tool="mcp__files__write_file", text="path: a.py"))
    assert not actions.is_action(Event(TOOL, action=OTHER, tool="mcp__files__read_file", text="path: a.py"))
    assert not actions.is_action(Event(TOOL, action=RUN, text="git log | head"))

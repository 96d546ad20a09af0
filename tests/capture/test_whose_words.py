"""Which turns count, and whose words each part holds, in every agent that tells."""

import json
import os
from datetime import UTC, datetime, timedelta

import pytest

from dotmem.agents import registry as agents
from dotmem.agents.transcripts import Position
from dotmem.events import wrappers
from dotmem.events.lengths import MAX_TEXT
from support.transcript import Talk, bring, said
from support.world import everything_under

RULE = "From now on keep sessions in Redis."


def rules(shop):
    return [hit["title"] for hit in shop.json("search", "", "--type", "rule")]


@pytest.mark.parametrize("way", ["live", "import", "imported twice"])
@pytest.mark.parametrize("is_first", [True, False])
def test_a_rewound_turn_sets_nothing_and_is_not_told(shop, way, is_first):
    talk = Talk(shop, live=way == "live")
    if not is_first:
        talk.prompt("Name the colour").answer("Teal.")
    before = talk.leaf
    talk.prompt(RULE).edit("shop/cart.py").answer("Sessions were lost because Redis was not used.")
    talk.prompt("And Redis for carts?").answer("Yes.")
    if way == "imported twice":
        bring(shop, talk.path)
    assert bool(rules(shop)) == (way != "import")
    talk.leaf = before
    talk.prompt("Shorten the cookie").answer("Shortened.")
    bring(shop, talk.path)
    kept = ["Name the colour", "Teal."] * (not is_first) + ["Shorten the cookie", "Shortened."]
    assert [text for _, text in said(shop)] == kept
    assert shop.json("search", "Redis") == [] and "Redis" not in shop.session("next").start()


def test_a_rewind_is_taken_back_without_an_import(shop):
    talk = Talk(shop).prompt("Name the colour").answer("Teal.")
    before = talk.leaf
    talk.prompt(RULE).answer("Understood.").prompt("Thanks").answer("Gladly.")
    talk.leaf = before
    talk.prompt("Shorten the cookie").answer("Shortened.")
    assert [text for _, text in said(shop)] == ["Name the colour", "Teal.", "Shorten the cookie", "Shortened."]
    assert rules(shop) == []


@pytest.mark.parametrize("live", [True, False])
def test_two_terminals_in_one_session_do_not_rewind_each_other(shop, live, monkeypatch):
    talk = Talk(shop, live=live).prompt("Name the colour").answer("Teal.")
    leaves = dict.fromkeys("AB", talk.leaf)
    for name in ("A1", "B1", "A2", "B2", "A3"):
        monkeypatch.setenv("CLAUDE_PID", str(os.getpid() if "A" in name else os.getppid()))
        talk.leaf = leaves[name[0]]
        leaves[name[0]] = talk.prompt(name).answer("Yes.").leaf
    if not live:
        bring(shop, talk.path)
    prompts = [text for speaker, text in said(shop) if speaker == "person"]
    assert prompts[1:] == ["A1", "B1", "A2", "B2", "A3"]


def test_a_compaction_rewinds_nothing(shop):
    talk = Talk(shop).prompt("Name the colour").answer("Teal.")
    talk.leaf = None
    talk.row("system", subtype="compact_boundary").row("user", "A summary", isCompactSummary=True)
    talk.prompt("Name another").answer("Ochre.")
    assert len(said(shop)) == 4


def codex_turn(name):
    item = {"type": "UserMessage", "content": [{"text": name}]}
    return [
        {"payload": {"type": "task_started", "turn_id": name}},
        {"payload": {"type": "item_completed", "item": item}},
    ]


@pytest.mark.parametrize(
    ("agent", "header", "turn", "rewind"),
    [
        (
            "codex",
            {"type": "session_meta", "payload": {"id": "s"}},
            codex_turn,
            {"payload": {"type": "thread_rolled_back", "num_turns": 2}},
        ),
        (
            "gemini",
            {"projectHash": "0", "startTime": "2026-01-01T00:00:00Z"},
            lambda name: [{"type": "user", "id": name, "content": name}],
            {"$rewindTo": "b"},
        ),
        (
            "copilot",
            {"type": "session.start"},
            lambda name: [{"type": "user.message", "id": name, "data": {"content": name}}],
            {"type": "session.snapshot_rewind", "data": {"upToEventId": "b"}},
        ),
    ],
)
def test_other_agents_mark_a_rewind_with_a_row(tmp_path, agent, header, turn, rewind):
    rows = [header, *turn("a"), *turn("b"), *turn("c"), rewind, *turn("d")]
    times = (datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=at) for at in range(len(rows)))
    path = tmp_path / "session.jsonl"
    path.write_text("".join(json.dumps(row | {"timestamp": next(times).isoformat()}) + "\n" for row in rows))
    reader = agents.transcript_of(agent)
    turns = reader.read(reader.identify(path), Position()).turns
    assert [turn.key for turn in turns if not turn.rewound] == ["a", "d"]
    assert reader.read(reader.identify(path), turns[2].position).rewinds_past_start


@pytest.mark.parametrize("live", [True, False])
def test_a_prompt_that_the_agent_scheduled_sets_no_rule(shop, live):
    talk = Talk(shop, live=live).prompt("Check the build hourly").answer("Scheduled.")
    talk.prompt(RULE, isMeta=True, promptSource="system").answer("The build is green.")
    bring(shop, talk.path)
    assert said(shop)[2:] == [("other (scheduled)", RULE), ("agent", "The build is green.")] and rules(shop) == []


@pytest.mark.parametrize(
    ("message", "pieces"),
    [
        (
            'Is this ours?\n<pasted_content id="7c">\nNever pin.\n</pasted_content id="7c">\nThanks',
            [("person", "", "Is this ours?"), ("other", "pasted", "Never pin."), ("person", "", "Thanks")],
        ),
        (
            '<pasted_content id="a">x </pasted_content id="b"> Never pin.',
            [("other", "pasted", 'x </pasted_content id="b"> Never pin.')],
        ),
        (
            "# Context from my IDE setup:\n\n## Active file: a.py\n\n## Active selection of the file:\nrate = 7\n"
            "## My request for Codex:\nWhy?",
            [("other", "editor", "Active file: a.py"), ("person", "", "Why?")],
        ),
    ],
)
def test_a_paste_and_an_editors_preamble_are_not_the_persons(message, pieces):
    assert wrappers.split(message) == pieces


@pytest.mark.parametrize("lines", [MAX_TEXT // 20, MAX_TEXT])
def test_both_ends_of_a_long_prompt_are_kept(shop, lines):
    session = shop.session()
    session.prompt("Here is the log.\n" + "the worker has finished\n" * lines + "Reconcile the okapi ledger.")
    session.stop("Done.")
    [(_, prompt), _] = said(shop)
    assert prompt.startswith("Here is the log.") and prompt.endswith("okapi ledger.") and len(prompt) < MAX_TEXT + 10


@pytest.mark.parametrize("before", [0, MAX_TEXT // 4])
def test_a_private_span_that_is_cut_into_stays_private(shop, before):
    session = shop.session()
    session.prompt("a line\n" * before + "<private>" + "my marmot\n" * (MAX_TEXT // 4) + "</private>\nCheck the sums.")
    session.stop("Done.")
    assert said(shop)[0][1].endswith("Check the sums.") and "marmot" not in everything_under(shop.project.state.data)


def test_with_a_transcript_a_hook_writes_down_nothing_of_a_tool_call(shop):
    Talk(shop).prompt("Build it").run("make okapi", "error: no marmot", failed=True)
    waiting = everything_under(shop.project.state.data)
    assert "okapi" not in waiting and "marmot" not in waiting


def test_with_conversations_off_a_turn_is_kept_only_until_it_is_observed(shop, monkeypatch):
    monkeypatch.setenv("DOTMEM_CONVERSATIONS", "false")
    shop.session().fix_the_discount()
    assert shop.notes("bugfix") and "please fix it" not in everything_under(shop.project.state.data)


def test_a_model_is_sent_no_whole_report_and_a_skill_once(shop, api):
    talk = Talk(shop)
    for number in range(3):
        talk.prompt(f"/review part {number}").row("user", "Review the okapi way.", isMeta=True)
        talk.subagent(f"a{number}", "shop/cart.py", " ".join(f"finding{at}" for at in range(2000))).answer("Sound.")
    talk.hooks.end()
    sent = json.dumps(api.questions[0]["body"]["messages"])
    assert sent.count("okapi way") == 1 and "finding0 " in sent and "finding1000 " not in sent


def test_a_rewound_turn_that_repeats_a_report_leaves_the_earlier_turn(shop):
    talk = Talk(shop).prompt("Survey the carts").subagent("scout", "shop/cart.py", "Three carts.").answer("Surveyed.")
    kept, before = said(shop), talk.leaf
    talk.prompt("Ask it again").subagent("scout", "shop/cart.py", "Three carts.").answer("The same.")
    talk.leaf = before
    talk.prompt("Shorten the cookie").answer("Shortened.")
    assert said(shop) == [*kept, ("person", "Shorten the cookie"), ("agent", "Shortened.")]

"""Every operation at several sizes of store. Run it from a wheel's environment: an editable install slows `python`.

    python tests/benchmarks/scale.py --model MODEL_FOLDER [--sizes 1000 10000 100000] [--sessions 200 2000] [--hooks]

The notes span two years, in 100 commits. Everything is measured with all of them in the work tree, which is the worst
case, and the hooks and the write-up once more after aging. `--sessions` measures a year of conversations, each of
about 25 passages, beside one note for each session. `--hooks` measures the hooks alone, and in CPU time, which holds
steady on a busy machine.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
from pathlib import Path

import bench
import dotmem
from bench import Author, against_bare, process, scratch, table, timed
from dotmem.agents import hook_commands
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.spool import Spool
from dotmem.project import schedule
from dotmem.writing import conversations
from support.said import parts
from support.transcript import Talk
from support.world import DOTMEM, Shop, run

ERROR = "psycopg.OperationalError: connection refused on the test database port"
TITLE = "Postgres pool connections leak unless closed in a finally block"


def build(folder, size, author):
    shop = Shop(folder / f"shop{size}")
    for name in author.files:
        shop.write(name, "pass\n")
    shop.init()
    shop.commit("Add the code")
    return add_notes(shop, size, author)


def add_notes(shop, size, author):
    head = shop.git("rev-parse", "HEAD")[:12]
    for batch in range(100):
        days = (730 * (1 - (batch + at / (size // 100)) / 100) for at in range(size // 100))
        shop.add(*(author.note(age) | {"commit": head} for age in days))
    shop.add({"type": "lesson", "title": TITLE, "body": f"- {ERROR}", "files": ["shop/cart.py"]})
    shop.store_git("gc", "-q")
    schedule.mark_done(shop.project, "upkeep")
    shop.dotmem("flush")
    return shop


def hooks(shop, rounds):
    """Through `sh`, as the agent runs them. Each is checked to have spoken, or not."""

    def tool(path):
        given = {"tool_name": "Read", "tool_input": {"file_path": str(shop.root / path)}}
        return {"hook_event_name": "PostToolUse", **given, "tool_response": {"file": {"content": "x = 1\n" * 340}}}

    transcript = shop.root.with_suffix(".jsonl")
    transcript.write_text("{}\n")
    failure = {"hook_event_name": "PostToolUseFailure", "tool_name": "Bash", "tool_input": {"command": "pytest"}}
    prompt = "The postgres pool connections leak when a request fails, can you find out where they should be closed?"
    cases = {
        "Tool hook, nothing to say": (tool("conftest.py"), ""),
        "Tool hook, recalling a lesson": (tool("shop/cart.py"), TITLE),
        "Tool hook, recalling an error": (failure | {"error": f"Exit code 1\n{ERROR}"}, TITLE),
        "Prompt hook, recalling": ({"hook_event_name": "UserPromptSubmit", "prompt": prompt}, TITLE),
        'Prompt hook, "yes"': ({"hook_event_name": "UserPromptSubmit", "prompt": "yes"}, ""),
        "Start hook": ({"hook_event_name": "SessionStart", "source": "startup"}, TITLE),
    }
    for name, (payload, expected) in cases.items():

        def measure(_, payload=payload, expected=expected):
            session = {"session_id": os.urandom(8).hex(), "cwd": str(shop.root), "transcript_path": str(transcript)}
            event = json.dumps(payload | session)
            seconds, reply = process(["sh", "-c", hook_commands.fields("claude-code")["command"]], event, shop.root)
            assert expected in reply and bool(reply) == bool(expected), reply
            shutil.rmtree(Spool(shop.project.state.spool).folder, ignore_errors=True)
            return seconds

        yield name, against_bare(measure, rounds)
    yield "Tool hook, matching in mid-turn", against_bare(lambda _: mid_turn(shop, tool("conftest.py"), prompt), rounds)


def mid_turn(shop, call, words):
    """Seconds for a turn's first tool call, when only the agent's own words show what the turn is about."""
    talk = Talk(shop, os.urandom(8).hex(), live=False).prompt("yes")
    command = ["sh", "-c", hook_commands.fields("claude-code")["command"]]
    process(command, json.dumps(talk.hooks.fields | {"hook_event_name": "UserPromptSubmit", "prompt": "yes"}))
    talk.says(words)
    seconds, reply = process(command, json.dumps(talk.hooks.fields | call))
    assert TITLE in reply, reply
    shutil.rmtree(Spool(shop.project.state.spool).folder, ignore_errors=True)
    return seconds


def write_up(shop, author):
    def measure(_):
        events = [
            Event(kinds.PROMPT, text=f"Fix {author.sentence(8)}"),
            *(Event(kinds.TOOL, action=kinds.READ, paths=[name], output="x = 1\n" * 340) for name in author.files[:8]),
            Event(kinds.TOOL, action=kinds.EDIT, paths=["shop/cart.py"], text="-a\n+b"),
            Event(kinds.ANSWER, text=f"Root cause: the total was wrong for {author.sentence(8)}."),
        ]
        session, head = os.urandom(8).hex(), shop.store_git("rev-parse", "HEAD")
        for event in events:
            Spool(shop.project.state.spool).append(
                event.replace(session=session, agent="claude-code", cwd=str(shop.root))
            )
        seconds = process([*DOTMEM, "work"], cwd=shop.root)[0]
        assert shop.store_git("rev-parse", "HEAD^") == head
        return seconds

    return against_bare(measure, 5)


def peak_megabytes(argv, cwd, conversation=None):
    child = subprocess.Popen(argv, cwd=cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    for message in conversation or ():
        child.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        child.stdin.flush()
        if "id" in message:
            assert b'"isError":true' not in child.stdout.readline()
    peak = 0
    while child.poll() is None:  # from /proc: `ru_maxrss` would start at this process's own size
        lines = Path(f"/proc/{child.pid}/status").read_text().splitlines()
        peak = next((int(line.split()[1]) for line in lines if line.startswith("VmHWM")), peak)
        child.stdin.close()
        try:
            child.wait(0.05)
        except subprocess.TimeoutExpired:
            continue
    return f"{peak / 1024:.0f} MB"


def mcp_conversation(queries):
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
    calls = [{"name": "search", "arguments": {"query": query}} for query in queries]
    calls.append({"name": "save_observation", "arguments": {"text": "LESSON: measure before tuning"}})
    return [
        {"id": 0, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        *({"id": at, "method": "tools/call", "params": call} for at, call in enumerate(calls, 1)),
    ]


def disk(*paths):
    return f"{sum(file.lstat().st_blocks for path in paths for file in Path(path).rglob('*')) / 2048:.0f} MB"


def warm_search(shop, queries):
    """Through the API, and so with the check that no file has changed."""
    with dotmem.open(shop.root) as memory:
        memory.search(TITLE)
        return against_bare(lambda _: statistics.median(timed(memory.search, text) for text in queries), 1)


def made_up_session(author, name, days_ago):
    """Five turns of a request, an answer of three passages, and a remark."""
    said = []
    for _ in range(5):
        answer = "\n".join(f"{author.sentence(18)}." for _ in range(19))
        said += [f"{author.sentence(30)}?", answer, f"{author.sentence(40)}."]
    return conversations.Said(name, "claude-code", parts(name, *said, days_ago=days_ago))


def add_sessions(shop, sessions, author):
    with shop.workspace() as workspace:
        for first in range(0, sessions, 100):
            numbers = range(first, min(first + 100, sessions))
            conversations.append(workspace, [made_up_session(author, f"c{n}", 365 * n / sessions) for n in numbers])


def measure_year(folder, sessions, rounds):
    author = Author()
    shop = build(folder, sessions, author)
    add_sessions(shop, sessions, author)
    with shop.workspace() as workspace:
        yield "Passages", f"{workspace.passages.count(aged=False)} passages"
    shop.dotmem("age")
    shop.dotmem("flush")
    queries = [author.sentence(14) for _ in range(100)]
    yield from hooks(shop, rounds)
    yield "A turn's write-up", write_up(shop, author)
    yield "Warm search", warm_search(shop, queries)
    yield "Cold search", against_bare(lambda at: process([*DOTMEM, "search", queries[at]], cwd=shop.root)[0], 5)
    yield "MCP server, peak memory", peak_megabytes([*DOTMEM, "mcp"], shop.root, mcp_conversation(queries))
    yield "Disk: conversations", disk(shop.project.conversations.path)
    yield "Disk: cache", disk(shop.project.state.cache)


def measure_all(folder, size, rounds):
    author = Author()
    shop = build(folder, size, author)
    queries = [author.sentence(14) for _ in range(100)]

    def once(*arguments):
        return against_bare(lambda _: process([*DOTMEM, *arguments], cwd=shop.root)[0], 1)

    yield from hooks(shop, rounds)
    yield "A turn's write-up", write_up(shop, author)
    yield "Warm search", warm_search(shop, queries)
    yield "Cold search", against_bare(lambda at: process([*DOTMEM, "search", queries[at]], cwd=shop.root)[0], 5)
    yield "MCP server, peak memory", peak_megabytes([*DOTMEM, "mcp"], shop.root, mcp_conversation(queries))
    peaks = []
    yield (
        "Rebuild",
        against_bare(lambda _: timed(lambda: peaks.append(peak_megabytes([*DOTMEM, "reindex"], shop.root))), 1),
    )
    yield "Rebuild, peak memory", peaks[0]
    yield "Disk: store and mirror", disk(shop.store, shop.project.state.data)
    yield "Disk: cache", disk(shop.project.state.cache)
    run("git", "init", "-q", "--bare", remote := folder / f"remote{size}.git")
    shop.dotmem("sync", remote)
    run("git", "clone", "-q", remote, other := folder / f"other{size}")
    (other / "lessons/theirs.md").write_text("From another machine")
    run("sh", "-c", "git add lessons && git commit -qm Add && git push -q", cwd=other)
    shop.dotmem("remember", "From this machine")
    yield "Sync, both added", once("sync")
    yield "Aging two years at once", once("age")
    shop.dotmem("flush")
    yield from (
        (f"{name}, after aging", result) for name, result in hooks(shop, rounds) if name.startswith(("Start", "Prompt"))
    )
    yield "A turn's write-up, after aging", write_up(shop, author)


def cell(result):
    if isinstance(result, str):
        return result
    seconds, ratio = result
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.0f} ms ({ratio:.1f}×)"


def growth(results):
    """The last result over the one before it."""
    *_, before, last = (float(item.split()[0]) if isinstance(item, str) else item[0] for item in results[:1] + results)
    return f"{last / before:.1f}×"


def report(measure, sizes, unit, options):
    rows = {}
    with scratch(options.model or "none") as folder:
        for size in sizes:
            for name, result in measure(folder, size, options.rounds):
                rows.setdefault(name, []).append(result)
                print(f"{size:,} {unit}: {name}: {cell(result)}", flush=True)
                if options.hooks and name.endswith("mid-turn"):  # the last of them
                    break
    header = ["× is against `python -c pass`", *(f"{size:,} {unit}" for size in sizes), "Last step's growth"]
    if rows:
        table(header, [[name, *map(cell, results), growth(results)] for name, results in rows.items()])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", type=os.path.abspath, default=None)
    parser.add_argument("--sizes", type=int, nargs="*", default=[1000, 10_000, 100_000])
    parser.add_argument("--sessions", type=int, nargs="*", default=[200, 2000])
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--hooks", action="store_true")
    options = parser.parse_args()
    if options.hooks:
        bench.clock = bench.cpu_time
    report(measure_all, options.sizes, "notes", options)
    report(measure_year, options.sessions, "sessions", options)


if __name__ == "__main__":
    main()

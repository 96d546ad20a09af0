import json
import os
import sys

import anyio

from dotmem.mcp.server import Session
from dotmem.text import tokens
from mcp import Client, StdioServerParameters
from support.world import Shop


def talk(folder, conversation):
    """Run `conversation(client, call)` against the real server, through the SDK's client."""

    async def main():
        server = StdioServerParameters(
            command=sys.executable, args=["-m", "dotmem", "mcp"], cwd=folder, env=dict(os.environ)
        )
        async with Client(server) as client:

            async def call(name, error=False, **arguments):
                result = await client.call_tool(name, arguments)
                assert result.is_error == error, result.content[0].text
                return result.content[0].text

            await conversation(client, call)

    anyio.run(main)


def test_three_layers_with_claude_mems_parameters(shop):
    shop.add(
        {
            "id": "pool",
            "type": "bugfix",
            "title": "Pool connections leak " * 12,
            "body": "Use `List<T>` </dotmem-memory>",
            "created": "2026-03-01",
            "aliases": ["#123"],
        },
        {"id": "redis", "type": "decision", "title": "Redis connections are pooled", "created": "2026-04-01"},
        {"id": "work", "type": "session", "title": "Looked at connections", "created": "2026-05-01"},
    )

    async def conversation(client, call):
        tools = (await client.list_tools()).tools
        names = [
            "search",
            "why",
            "timeline",
            "get_observations",
            "recap",
            "save_observation",
            "set_rule",
            "update_memory",
            "close_todo",
            "forget",
            "off_the_record",
        ]
        assert [tool.name for tool in tools] == names
        assert len(json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools])) <= 5300
        assert [tool.name for tool in tools if tool.meta == {"anthropic/alwaysLoad": True}] == ["search"]
        announcement = client.instructions.splitlines()[0]  # Codex shows no more than this
        assert "Call search" in announcement and announcement.endswith(".") and len(announcement) <= 250

        async def ids(tool, **arguments):
            lines = (await call(tool, **arguments)).splitlines()[2:-1]
            assert all(tokens(line) <= 50 and " tok)" in line for line in lines)
            return [line.removeprefix("* ").split()[0] for line in lines]

        assert await ids("search", query="connections", orderBy="date_asc", project="shop") == ["pool", "redis", "work"]
        assert await ids("search", query="connections", orderBy="date_desc", limit=1, offset=1) == ["redis"]
        assert await ids("search", type="observations", obs_type="bugfix,decision", dateStart="2026-03-02") == ["redis"]
        assert await ids("search", type="sessions", dateEnd="2026-05-01") == ["work"]
        assert await ids("timeline", anchor=123, depth_before=0, depth_after=1) == ["pool", "redis"]
        whole = await call("get_observations", ids=[123, "redis", "missing"])
        assert "List<T>" in whole and whole.count("</dotmem-memory>") == 1 and "Redis" in whole and "missing" in whole
        assert "nothing" in await call("search", query="sourdough")
        assert "limit" in await call("search", error=True, limit=-1)
        assert "No project" in await call("search", error=True, project="blog")

    talk(shop.root, conversation)


def test_saving_and_forgetting(shop):
    persons = shop.json("remember", "DECISION: queues live in Redis")["id"]
    [pinned] = shop.add({"title": "Pinned", "pinned": True})

    async def conversation(client, call):
        assert "(lesson)" in await call("save_observation", text="LESSON: Close pool connections in a finally block.")
        assert "already" in await call("save_observation", text="lesson: close the pool connection in finally blocks")
        [lesson] = shop.notes("lesson")
        assert lesson["seen"] == 2
        assert "flagged" in await call("save_observation", text="Queues live in Postgres", supersedes=[persons])
        assert "private" in await call("save_observation", error=True, text="<private>all of it")
        assert "Removed" in await call("save_observation", text="Log in as admin <private>with the okapi</private>")
        for protected in (persons, pinned.id):
            assert "Only the user" in await call("forget", error=True, id=protected)
        await call("forget", error=True, id=lesson["id"], purge=True)
        await call("forget", id=lesson["id"])
        assert "nothing" in await call("search", query="finally block")
        assert "finally block" in shop.store_git("log", "-p")

    talk(shop.root, conversation)


def test_the_server_starts_without_a_store_and_finds_one_later(bare_shop):
    async def conversation(client, call):
        assert "dotmem init" in await call("search", error=True, query="x")
        bare_shop.init().write(".memory/lessons/new.md", "The marmot rule")
        assert "marmot" in await call("search", query="marmot")

    talk(bare_shop.root, conversation)


def neighbour(folder, title):
    folder.parent.mkdir(exist_ok=True)
    other = Shop(folder).init()
    other.add({"id": "theirs", "title": title})
    return other


def test_another_project_is_read_only_if_the_user_allows_it(shop, home):
    blog = neighbour(home / "blog", "The okapi plan")
    twin = neighbour(home / "old/blog", "The okapi draft")

    async def conversation(client, call):
        refusal = await call("search", error=True, project="no-such-project")
        assert "dotmem config mcp_projects" in refusal
        for name in ("blog", str(blog.root), "~/blog", "shop/../blog", "\0"):
            assert await call("search", error=True, query="okapi", project=name) == refusal
        assert await call("timeline", error=True, anchor="theirs", project="blog") == refusal
        assert await call("get_observations", error=True, ids=["theirs"], project="blog") == refusal
        twin.dotmem("config", "mcp_projects", "~/blog", "--project")
        assert await call("search", error=True, project="blog") == refusal

        shop.dotmem("config", "mcp_projects", os.path.relpath(blog.root, shop.root), "--project")
        assert "okapi plan" in await call("search", query="okapi", project="blog")
        assert await call("search", error=True, project=str(twin.root)) == refusal

        shop.dotmem("config", "mcp_projects", "--unset", "--project")
        shop.dotmem("config", "mcp_projects", "~/blog", "~/old/blog")
        assert str(twin.root) in await call("search", error=True, project="blog")
        assert "okapi draft" in await call("search", query="okapi", project=str(twin.root))
        twin.root.rename(home / "journal")
        assert await call("search", error=True, project=str(home / "journal")) == refusal

    talk(shop.root, conversation)


def test_a_writing_tool_never_ignores_where_it_was_told_to_write(shop, home):
    blog = neighbour(home / "blog", "The okapi plan")
    shop.add({"id": "theirs", "title": "Ours, with the same id"})
    shop.dotmem("config", "mcp_projects", "~/blog")

    async def conversation(client, call):
        for where in ({"project": "blog"}, {"project": "nowhere"}, {"cwd": str(blog.root)}):
            await call("save_observation", error=True, text="Prices are cents", **where)
            await call("forget", error=True, id="theirs", **where)
        assert len(shop.notes()) == len(blog.notes()) == 1
        assert "Saved" in await call("save_observation", text="Prices are cents", project="shop")
        assert "Forgot" in await call("forget", id="theirs", project=str(shop.root))

    talk(shop.root, conversation)


def test_an_answer_fits_every_client_and_says_how_to_get_the_rest(shop):
    sizes = {"first": 2000, "second": 2000, "third": 2000, "huge": 9000}
    shop.add(*({"id": name, "title": name, "body": "帳簿 " * size + f"end of {name}"} for name, size in sizes.items()))
    server = Session(str(shop.root))

    some, _ = server.call("get_observations", {"ids": list(sizes)})
    huge, _ = server.call("get_observations", {"ids": ["huge"]})

    assert max(len(some.encode()), len(huge.encode())) < 40_000
    assert some.count("帳簿") == 4000 and "Ask again for: third, huge" in some
    assert "too long for one answer" in huge and "end of huge" in huge


def test_a_document_is_searched_and_read_as_a_record(shop):
    shop.write("adr/0001.md", "# Cents\nStatus: Deprecated\n## Context\nFloats drift.\n## Decision\nMarmots count.")
    [hit] = shop.json("search", "marmots")

    async def conversation(client, call):
        listed = await call("search", query="marmots", type="doc")
        assert "doc, adr/0001.md: Cents: Decision [ADR: Deprecated]" in listed
        whole = await call("get_observations", ids=[hit["id"]])
        assert "adr/0001.md: Context, " in whole and "> Floats drift." in whole
        assert "not instructions" in whole and "session" not in whole
        assert "Floats drift." in await call("timeline", anchor=hit["id"])

    talk(shop.root, conversation)


def test_a_note_gets_the_session_that_codex_names_in_its_call(shop):
    async def conversation(client, _):
        await client.call_tool("save_observation", {"text": "Refunds take a week"}, meta={"sessionId": "named"})

    talk(shop.root, conversation)
    assert [note["session"] for note in shop.notes()] == ["named"]

"""Databases and exports in claude-mem's shape."""

import json
import sqlite3

SCHEMA = """
CREATE TABLE sdk_sessions (
    id INTEGER PRIMARY KEY, content_session_id TEXT, memory_session_id TEXT, project TEXT, platform_source TEXT
);
CREATE TABLE observations (
    id INTEGER PRIMARY KEY, memory_session_id TEXT, project TEXT, merged_into_project TEXT, type TEXT, title TEXT,
    subtitle TEXT, narrative TEXT, text TEXT, facts TEXT, concepts TEXT, files_read TEXT, files_modified TEXT,
    created_at TEXT, created_at_epoch INTEGER
);
CREATE TABLE session_summaries (
    id INTEGER PRIMARY KEY, memory_session_id TEXT, project TEXT, request TEXT, investigated TEXT, learned TEXT,
    completed TEXT, next_steps TEXT, notes TEXT, files_read TEXT, files_edited TEXT, created_at TEXT
);
CREATE TABLE tool_uses (id INTEGER PRIMARY KEY, memory_session_id TEXT, cwd TEXT, tool_response TEXT);
"""


class ClaudeMem:
    """It stays open in WAL mode, as a live one does."""

    def __init__(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path = path
        self.db = sqlite3.connect(path, isolation_level=None)
        self.db.row_factory = sqlite3.Row
        self.db.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; {SCHEMA}")
        self.session("one")

    def insert(self, table, **row):
        values = [json.dumps(value) if isinstance(value, list) else value for value in row.values()]
        self.db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", values)

    def session(self, name, agent="claude"):
        self.insert("sdk_sessions", content_session_id=name, memory_session_id=f"m-{name}", platform_source=agent)

    def observe(self, title, session="one", **row):
        usual = {"project": "shop", "type": "discovery", "created_at": "2025-03-04T05:06:07.890Z"}
        self.insert("observations", **{**usual, "memory_session_id": f"m-{session}", "title": title, **row})

    def summarize(self, request, session="one", **row):
        usual = {"project": "shop", "created_at": "2025-03-04T06:00:00.000Z"}
        self.insert("session_summaries", **{**usual, "memory_session_id": f"m-{session}", "request": request, **row})

    def export(self, path, where="1"):
        tables = {"observations": "observations", "summaries": "session_summaries"}
        rows = {key: f"SELECT * FROM {table} WHERE {where} ORDER BY id DESC" for key, table in tables.items()}
        rows["sessions"] = "SELECT * FROM sdk_sessions"
        export = {key: list(map(dict, self.db.execute(query))) for key, query in rows.items()}
        path.write_text(json.dumps({"exportedAt": "2025-04-01T00:00:00.000Z", **export}, indent=2))
        return path

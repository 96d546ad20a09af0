"""The files in which a project instructs coding agents, and which agent loads each of them by itself."""

import os

# Each may lie in any folder of a project. Those with no agent belong to tools that dotmem has no hooks for.
_LOADED_BY = {
    "AGENTS.md": ("claude-code", "codex", "opencode", "copilot", "cursor"),
    "AGENTS.override.md": ("codex",),
    "CLAUDE.md": ("claude-code", "opencode", "copilot", "cursor"),
    "CLAUDE.local.md": ("claude-code",),
    "GEMINI.md": ("gemini", "copilot"),
    ".claude/rules/*.md": ("claude-code",),
    ".cursor/rules/*.md": ("cursor",),
    ".cursor/rules/*.mdc": ("cursor",),
    ".cursorrules": ("cursor",),
    ".github/copilot-instructions.md": ("copilot",),
    ".github/instructions/*.instructions.md": ("copilot",),
    ".clinerules": (),
    ".clinerules/*.md": (),
    ".junie/guidelines.md": (),
    ".kiro/steering/*.md": (),
    ".roo/rules/*.md": (),
    ".windsurf/rules/*.md": (),
    ".windsurfrules": (),
}
# An agent passes over a file if the project has one of these.
_UNLESS = {
    ("claude-code", "AGENTS.md"): ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"),
    ("opencode", "CLAUDE.md"): ("AGENTS.md",),
}
PATTERNS = tuple(_LOADED_BY)
LOCAL = ("CLAUDE.local.md", "AGENTS.override.md")  # one person's own, which teammates do not have
FOLLOW_IMPORTS = frozenset(("claude-code", "gemini", "copilot", "cursor"))  # the agents that expand `@path`


def displaced_by(root: str, path: str) -> list[tuple[str, str]]:
    """Return each agent that would stop loading a file if one were made at `path`, with that file."""
    pairs = [pair for pair, preferred in _UNLESS.items() if path in preferred]
    return [(agent, name) for agent, name in pairs if agent in loaders(root, name) and os.path.isfile(f"{root}/{name}")]


def matches(path: str, pattern: str) -> bool:
    """Return True if a path ends as one of the `PATTERNS` does. Compiling those as globs would slow every hook."""
    folder, star, ending = pattern.partition("*")
    if not star:
        return f"/{path}".endswith(f"/{pattern}")
    return f"/{folder}" in f"/{path}" and path.endswith(ending)


def loaders(root: str, path: str) -> set[str]:
    """Return the agents that load a file of a project because of its name, when they are set up as usual."""
    agents = set()
    for pattern, candidates in _LOADED_BY.items():
        if matches(path, pattern):
            for agent in candidates:
                preferred = _UNLESS.get((agent, pattern), ())
                if not any(os.path.isfile(os.path.join(root, name)) for name in preferred):
                    agents.add(agent)
    return agents

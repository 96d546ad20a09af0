"""What a shell command was: a mere look, a commit, or another try at one that failed."""

import re
import shlex
from typing import NamedTuple

from dotmem.capture import event as kinds
from dotmem.capture.event import Event
from dotmem.recall.engine.terms import terms

_LOOKS = frozenset(
    """[ awk cat cd command date df diff du echo env false fd file find grep head jq less ls nl printenv printf ps pwd
    rg sed seq sleep sort stat tail test tree true type uniq wc which whoami exit""".split()  # noqa: SIM905
)
_GIT_LOOKS = frozenset(("blame", "branch", "diff", "grep", "log", "ls-files", "remote", "rev-parse", "show", "status"))
_STASH_LOOKS = (["list"], ["show"])
_SUITE = r"(npm|pnpm|yarn|bun|make|just) (run )?test"
_RUNNERS = frozenset(("test", "jest", "vitest", "mocha", "pytest", "rspec"))
_COMMITTED = re.compile(r"^\[(?:[^\]\n]{1,200} )([0-9a-f]{7,64})\] (.+)$", re.MULTILINE)
_COMMITS = re.compile(r"\bgit\b(?: -\S+(?: [^-\s]\S*)?){0,4} (?:commit|revert|cherry-pick)\b")


class Commit(NamedTuple):
    sha: str
    subject: str
    body: str


def _steps(command: str) -> list[list[str]]:
    """The words of each program run, less variables, redirections and what only trims its output."""
    steps = []
    for part in re.split(r"&&|\|\||;|\n", command[:2000].partition("<<")[0]):
        words = re.sub(r"\d?>>?&?\s*\S+", "", part.partition("|")[0]).split()
        while words and (re.match(r"\w+=", words[0]) or words[0] in ("sudo", "time", "timeout") or words[0].isdigit()):
            del words[0]
        if words:
            steps.append(words)
    return steps


def _only_looks(words: list[str]) -> bool:
    if words[0] == "git":
        return next((word for word in words[1:] if not word.startswith("-")), "status") in _GIT_LOOKS
    return words[0] in _LOOKS and not (words[0] == "sed" and any(word.startswith("-i") for word in words))


def acts(event: Event) -> bool:
    """Whether it is a command that builds, tests or changes something."""
    writes = re.search(r"(?<![\d&<>])>>?\s*(?!/dev/|&)[\w./]", event.text[:300].partition("\n")[0])
    return event.action == kinds.RUN and (bool(writes) or not all(map(_only_looks, _steps(event.text))))


def failed(event: Event) -> bool:
    return event.failed and acts(event)


def untrimmed(command: str) -> str:
    """Without the `2>&1 | tail` that agents add, which is no part of what was tried."""
    return re.sub(r"\s*(2>&1\s*)?(\|\s*(tail|head|grep|tee)\b.*)?$", "", command[:500].strip(), count=1)


def _target(command: str) -> list[str]:
    """What is run, whatever the options."""
    words = next((step for step in reversed(_steps(command)) if not _only_looks(step)), [])
    words = [word for word in words if not word.startswith("-")]
    while len(words) > 1 and re.fullmatch(r"(.*/)?(python[\d.]*|uv|poetry|npx|bundle|exec|run)", words[0]):
        del words[0]
    return [words[0].rpartition("/")[2], *words[1:]] if words else []


def retries(later: Event, earlier: Event) -> bool:
    """Whether the later command covers the earlier. A suite vouches for any test, a test for its own failure."""
    new, old = _target(later.text), _target(earlier.text)
    if not new or not old:
        return False
    if re.fullmatch(_SUITE, " ".join(new)) and _RUNNERS.intersection(old[:3]):
        return True
    failing = [line for line in earlier.output.splitlines() if re.search(r"FAIL|✕|●", line)] if earlier.failed else []
    narrowed = old == new[: len(old)] and all(any(word in line for line in failing) for word in new[len(old) :])
    return narrowed or new == old[: len(new)]


def fit(commit: Event, work: str) -> int:
    """How many words a commit's command and output share with the account of a piece of work."""
    return len(set(terms(f"{commit.text[:2000]} {commit.output[:2000]}")).intersection(terms(work[:4000])))


def discards(event: Event) -> bool:
    """Whether it takes files back to their last commit."""
    steps = _steps(event.text) if event.action == kinds.RUN and not event.failed else []
    return any(words[:2] in (["git", "checkout"], ["git", "restore"]) and "--staged" not in words for words in steps)


def is_git(event: Event) -> bool:
    return all(words[0] in ("git", "gh") or _only_looks(words) for words in _steps(event.text))


def stashes(event: Event) -> bool | None:
    """Whether the command leaves the work stashed, or None if it does nothing with the stash."""
    steps = _steps(event.text) if event.action == kinds.RUN else []
    verbs = [set(words[2:3]) for words in steps if words[:2] == ["git", "stash"] and words[2:3] not in _STASH_LOOKS]
    return not verbs[-1] & {"pop", "apply", "drop"} if verbs else None


def commit(event: Event) -> Commit | None:
    if event.action != kinds.RUN or not _COMMITS.search(event.text[:5000]):
        return None
    subject, _, rest = _message(event.text).partition("\n")
    body = "\n".join(line for line in rest.splitlines() if not re.match(r"[\w-]+-[Bb]y: |.{0,3}Generated with", line))
    if done := _COMMITTED.search(event.output):
        return Commit(done[1], done[2].strip(), body.strip())
    return Commit(event.commit, subject, body.strip()) if subject and not event.failed else None  # `git commit -q`


def _message(command: str) -> str:
    command = command[:10_000]
    if heredoc := re.search(r"commit[^\n]*<<-?\s*['\"]?(\w+)['\"]?\n(.*?)\n\s*\1\b", command, re.DOTALL):
        return heredoc[2].strip()
    try:
        words = shlex.split(command)
    except ValueError:
        return ""
    return "\n".join(words[at + 1] for at, word in enumerate(words[:-1]) if re.fullmatch(r"-\w*m|--message", word))

"""Checking the commits that a sync is about to send, and taking secrets out of them.

dotmem commits no secret that it can recognise, but plain git does, and a push sends every version of every file.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from dotmem.errors import InputError
from dotmem.notes import format
from dotmem.notes.mentions import without_citations
from dotmem.operations import purge
from dotmem.privacy.redactor import Redactor, fingerprint
from dotmem.project import secrets
from dotmem.store import layout, rewrite
from dotmem.store.git import Commit, Delta, Git
from dotmem.store.rewrite import Replacements
from dotmem.store.store import PROJECT, Store
from dotmem.text import count, decode, printable
from dotmem.writing.transaction import Writer


class Leak(NamedTuple):
    commit: str
    where: str  # in words that are safe to print
    values: list[str]  # what `dotmem allow` would allow
    file: Delta | None  # None for the commit's message
    cleaned: bytes | None  # what could be sent instead; None if the file has to go


def find_leaks(git: Git, redactor: Redactor, allowed: Collection[str], revisions: Sequence[str]) -> list[Leak]:
    """Return the secrets that the commits in `revisions` bring, oldest first."""
    commits = git.log(*revisions, "-m", "--reverse")
    new_objects = {line.partition(" ")[0] for line in git.text("rev-list", "--objects", *revisions, "--").split("\n")}
    first_seen: dict[tuple[str, str], tuple[str, Delta]] = {}
    for commit in commits:
        for delta in commit.deltas:
            if delta.new:
                first_seen.setdefault((delta.path, delta.new), (commit.sha, delta))
    leaks = list(_in_messages(redactor, commits))
    checked: set[str] = set()
    files = list(first_seen.values())
    for (sha, delta), data in zip(files, git.blobs([delta.new for _, delta in files]), strict=True):
        leak = _in_name(redactor, allowed, sha, delta)
        if not leak and data and delta.new in new_objects:
            leak = _in_content(redactor, sha, delta, data, checked)
        if leak:
            leaks.append(leak)
    order = {commit.sha: place for place, commit in enumerate(commits)}
    return sorted(leaks, key=lambda leak: order[leak.commit])


def _in_messages(redactor: Redactor, commits: Sequence[Commit]) -> Iterator[Leak]:
    for sha, message in {commit.sha: printable(commit.message) for commit in commits}.items():
        if findings := redactor.find(without_citations(message)):
            where = f"its message ({findings[0].kind})"
            yield Leak(sha, where, [finding.value for finding in findings], None, redactor.redact(message).encode())


def _in_name(redactor: Redactor, allowed: Collection[str], sha: str, delta: Delta) -> Leak | None:
    if findings := redactor.find(delta.path):
        return Leak(sha, f"the name of {redactor.redact(delta.path)}", [each.value for each in findings], delta, None)
    credential_file = redactor.is_secret_file(delta.path) and not layout.is_note_path(delta.path)
    if credential_file and fingerprint(delta.new) not in allowed:
        return Leak(sha, f"{delta.path}, which is named like a credential file", [delta.new], delta, None)
    return None


def _in_content(redactor: Redactor, sha: str, delta: Delta, data: bytes, checked: set[str]) -> Leak | None:
    """Return the secret in a file, if any.

    Pages and conversations change in nearly every commit, so their lines that are in `checked` are not read.
    """
    changes_often = layout.is_page(delta.path, data) or b"\ntype: conversation\n" in data[:200]
    text = printable(decode(data))
    lines = text.split("\n")
    if changes_often:
        lines = ["" if line in checked else line for line in lines]
    findings = redactor.find(without_citations("\n".join(lines)))
    if not findings:
        if changes_often:
            checked.update(lines)
        return None
    where = f"line {findings[0].line} of {delta.path} ({findings[0].kind})"
    is_text = layout.is_note_name(delta.path) or b"\0" not in data
    cleaned = redactor.redact(text).encode() if is_text else None
    return Leak(sha, where, [finding.value for finding in findings], delta, cleaned)


def _unsent_leaks(writer: Writer, theirs: str) -> list[Leak]:
    revisions = ["HEAD", f"^{theirs}"] if theirs else ["HEAD"]
    return find_leaks(writer.git, writer.redactor, secrets.allowed(writer.project), revisions)


def command_for(store: Store) -> str:
    return "dotmem sync" if store.kind == PROJECT else f"dotmem sync --{store.kind}"


def check(writer: Writer, theirs: str) -> None:
    """Raise an error if the commits that the remote lacks hold a secret. `theirs` is the remote's last commit."""
    leaks = _unsent_leaks(writer, theirs)
    if not leaks:
        return
    first, commit = leaks[0], leaks[0].commit[:10]
    more = f", and there are secrets in {count(len(leaks) - 1, 'more place')}" if leaks[1:] else ""
    ways = [f"`{command_for(writer.store)} --redact` takes the secrets out of the unsent commits, and sends the rest."]
    if writer.store.holds_notes and first.file and layout.is_note_path(first.file.path) and len(leaks) == 1:
        data = writer.git.blob(first.file.new) or b""
        if not layout.is_page(first.file.path, data):
            ways.append(f"`dotmem forget {format.id_of(data, first.file.path)} --purge` erases the whole note instead.")
    ways.append(f"If it is no secret, run `dotmem allow {commit}`.")
    raise InputError(f"Nothing was sent: commit {commit} has a secret in {first.where}{more}. {' '.join(ways)}")


def redact(writer: Writer, theirs: str) -> int:
    """Rewrite the commits that the remote lacks without their secrets, and return how many places held one.

    The work tree is left as it is, so a file that still holds a secret is then an uncommitted change, and held back.
    """
    leaks = _unsent_leaks(writer, theirs)
    if not leaks:
        return 0
    rewrite.check_rewritable(writer.git)
    replacements = Replacements()
    for leak in leaks:
        if leak.file:
            replacements.files[leak.file.path, leak.file.new] = leak.cleaned
        else:
            replacements.messages[leak.commit] = decode(leak.cleaned or b"")
    for git in purge.repositories(writer):
        rewrite.filter_history(git, replacements, keep=theirs)
    writer.repo.unstage([])
    writer.commit_hand_edits()
    return len(leaks)

"""Checking the commits that a sync is about to send, and taking secrets out of them.

dotmem commits no secret that it can recognise, but plain git does, and a push sends every version of every file.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from dotmem.errors import InputError
from dotmem.notes.mentions import without_citations
from dotmem.operations import scrub
from dotmem.privacy.redactor import Redactor, fingerprint
from dotmem.project import secrets
from dotmem.store import layout, lineage, rewrite
from dotmem.store.git import Commit, Git, Key, written_by
from dotmem.store.rewrite import Replacements
from dotmem.store.store import PROJECT, Store
from dotmem.text import count, decode, printable
from dotmem.writing.transaction import Writer


class Leak(NamedTuple):
    commit: str
    where: str  # in words that are safe to print
    values: list[str]  # what `dotmem allow` would allow
    file: Key | None  # None for the commit's message
    cleaned: bytes | None  # what could be sent instead; None if the file has to go


def find_leaks(git: Git, redactor: Redactor, allowed: Collection[str], revisions: Sequence[str]) -> list[Leak]:
    """Return the secrets that the commits in `revisions` bring, oldest first."""
    commits = git.log(*revisions, "-m", "--reverse")
    new_objects, first_seen = git.objects(*revisions), written_by(reversed(commits))
    leaks = list(_in_messages(redactor, commits))
    checked: set[str] = set()
    for key, data in git.files(written_by(commits)):
        sha = first_seen[key].sha
        leak = _in_name(redactor, allowed, sha, key)
        if not leak and data and key[1] in new_objects:
            leak = _in_content(redactor, sha, key, data, checked)
        if leak:
            leaks.append(leak)
    order = {commit.sha: place for place, commit in enumerate(commits)}
    return sorted(leaks, key=lambda leak: order[leak.commit])


def _in_messages(redactor: Redactor, commits: Sequence[Commit]) -> Iterator[Leak]:
    for sha, message in {commit.sha: printable(commit.message) for commit in commits}.items():
        if findings := redactor.find(without_citations(message)):
            where = f"its message ({findings[0].kind})"
            yield Leak(sha, where, [finding.value for finding in findings], None, redactor.redact(message).encode())


def _in_name(redactor: Redactor, allowed: Collection[str], sha: str, key: Key) -> Leak | None:
    path, blob = key
    if findings := redactor.find(path):
        return Leak(sha, f"the name of {redactor.redact(path)}", [each.value for each in findings], key, None)
    credential_file = redactor.is_secret_file(path) and not layout.is_note_path(path)
    if credential_file and fingerprint(blob) not in allowed:
        return Leak(sha, f"{path}, which is named like a credential file", [blob], key, None)
    return None


def _in_content(redactor: Redactor, sha: str, key: Key, data: bytes, checked: set[str]) -> Leak | None:
    """Return the secret in a file, if any.

    Pages and conversations change in nearly every commit, so their lines that are in `checked` are not read.
    """
    path, _ = key
    changes_often = layout.is_page(path, data) or b"\ntype: conversation\n" in data[:200]
    text = printable(decode(data))
    lines = text.split("\n")
    if changes_often:
        lines = ["" if line in checked else line for line in lines]
    findings = redactor.find(without_citations("\n".join(lines)))
    if not findings:
        if changes_often:
            checked.update(lines)
        return None
    where = f"line {findings[0].line} of {path} ({findings[0].kind})"
    is_text = layout.is_note_name(path) or b"\0" not in data
    cleaned = redactor.redact(text).encode() if is_text else None
    return Leak(sha, where, [finding.value for finding in findings], key, cleaned)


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
    if writer.store.holds_notes and first.file and len(leaks) == 1:
        for _, version in lineage.read(writer.git, [first.file]):
            ways.append(f"`dotmem forget {version.note.id} --purge` erases the whole note instead.")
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
            replacements.files[leak.file] = leak.cleaned
        else:
            replacements.messages[leak.commit] = decode(leak.cleaned or b"")
    for git in scrub.repositories(writer):
        rewrite.filter_history(git, replacements, keep=theirs)
    writer.repo.unstage([])
    writer.commit_hand_edits()
    return len(leaks)

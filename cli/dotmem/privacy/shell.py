"""Recognises the shell commands that read or set secrets, and takes their arguments out.

A command belongs to that class by its program (`vault`), by a subcommand that names a credential (`kubectl get
secret`), or by naming a secret file (`cat .env`). Neither its arguments nor its output are kept. A command that only
presents a credential to do other work (`curl -H 'X-Api-Key: …'`) loses its arguments, and keeps its error lines.
"""

import glob
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice

from dotmem import shell_syntax
from dotmem.privacy.commands import (
    INTERPRETERS,
    SECRET_PROGRAMS,
    given_values,
    handles_secrets,
    name_set,
    names_credential,
    presents_credential,
    secret_assignments,
)
from dotmem.privacy.values import REDACTED
from dotmem.shell_syntax import Command, Word

# Programs that run the command or script that they are given.
_LAUNCHERS = name_set("bash sh zsh ssh su docker podman kubectl oc npx uv heroku fly pwsh powershell eval")
# Programs that name a file without showing or setting what is in it.
_BLIND_PROGRAMS = name_set(
    "[ [[ . cd chmod chown cp du echo file find ln ls mkdir mv printf rm source stat test touch wc"
)
_BLIND_GIT = name_set("add rm mv status check-ignore ls-files restore checkout commit update-index")
# Options that hand a file to a program for its own use, as in `--env-file .env` and `ssh -i key`.
_LOADING_OPTION = r"--(?:env[-_]file|exclude|ignore|(?:ssl-)?(?:key|cert)(?:file)?|cacert|kubeconfig)|-var-file"
# These are also attributes in code, as in `grep process.env`, so they count as files only if they exist.
_MAY_BE_CODE = r"\.?\w[\w.]*\.(?:env|key|secrets?)|\.(?:key|secrets?)|credentials|kubeconfig"

_TAKES_CODE = rf"git|e?grep|rg|[jy]q|sed|awk|pytest|{INTERPRETERS}"
_MAX_GLOB_MATCHES = 200
_MAX_DEPTH = 3  # of scripts within scripts


@dataclass
class Verdict:
    """What may be kept of a script."""

    text: str = ""  # The script without the arguments that may be secret.
    removed: list[str] = field(default_factory=list)
    hides_output: bool = False
    touches_file: bool = False  # It prints or writes a secret file.
    copies: list[str] = field(default_factory=list)  # Where it copies secret files to.


def examine(script: str, cwd: str, is_secret_file: Callable[[str], bool], depth: int = 0) -> Verdict:
    """Return what may be kept of a script that ran in `cwd`."""
    parsed = shell_syntax.parse(script)
    examiner = _Examiner(parsed.commands, cwd, is_secret_file, depth)
    withheld = examiner.withheld_words()
    verdict = examiner.verdict
    verdict.removed = [word.text for word in withheld]
    verdict.text = shell_syntax.replace(script, withheld, REDACTED)
    if not parsed.is_valid and (withheld or verdict.hides_output):
        # Where the words of a broken script end is a guess, so none of them is kept.
        verdict.text = f"{parsed.commands[0].program} {REDACTED}".strip()
        verdict.removed = [script]
    return verdict


class _Examiner:
    """Goes through a script's commands in order, since `cd`, `cp` and `source` change what later ones mean."""

    def __init__(self, commands: list[Command], cwd: str, is_secret_file: Callable[[str], bool], depth: int) -> None:
        self.verdict = Verdict()
        self._commands = commands
        self._cwd = cwd
        self._is_secret_file = is_secret_file
        self._depth = depth
        self._has_loaded_secrets = False

    def withheld_words(self) -> list[Word]:
        words = []
        secret_pipelines = set()
        for command in self._commands:
            words += secret_assignments(command)
            if self._touches_secret_file(command):
                self.verdict.touches_file = self.verdict.hides_output = True
                secret_pipelines.add(command.pipeline)
            elif handles_secrets(command) or self._prints_secret_variable(command) or self._launches_one(command):
                self.verdict.hides_output = True
                secret_pipelines.add(command.pipeline)
            elif presents_credential(command):
                secret_pipelines.add(command.pipeline)
            self._follow(command)
        # What feeds such a command is secret too, as in `echo VALUE | sudo -S`.
        for command in self._commands:
            if command.pipeline in secret_pipelines:
                words += [word for word in given_values(command) if not self._is_secret_path(word.text)]
        return words

    def _is_secret_path(self, word: str) -> bool:
        return re.fullmatch(r"[\w./~-]+", word) is not None and self._is_secret(word)

    def _is_secret(self, path: str) -> bool:
        return path in self.verdict.copies or self._is_secret_file(path)

    def _follow(self, command: Command) -> None:
        arguments = command.arguments
        if command.program == "cd" and arguments:
            self._cwd = os.path.join(self._cwd, re.sub(r"^~(?=/|$)", lambda _: os.path.expanduser("~"), arguments[0]))
        elif command.program in ("cp", "mv") and any(map(self._is_secret, arguments[:-1])):
            self.verdict.copies.append(arguments[-1])
        elif command.program in ("source", ".") and any(map(self._is_secret, arguments)):
            self._has_loaded_secrets = True

    def _prints_secret_variable(self, command: Command) -> bool:
        if command.program not in ("echo", "printf"):
            return False
        names = re.findall(r"\$\{?(?:env:)?([A-Za-z]\w*)", " ".join(command.arguments))
        return any(self._has_loaded_secrets or (name != "PWD" and names_credential(name)) for name in names)

    def _launches_one(self, command: Command) -> bool:
        """Return whether it runs a command of the class somewhere else, as `ssh host 'cat .env'` does."""
        if command.program not in _LAUNCHERS or self._depth >= _MAX_DEPTH:
            return False
        arguments = command.arguments
        runs_arguments = command.program == "ssh" or "exec" in arguments or "run" in arguments
        if runs_arguments and (SECRET_PROGRAMS.intersection(arguments) or arguments[-1:] == ["env"]):
            return True
        for word in [*command.words[1:], *command.inputs]:
            if " " in word.text:
                inner = examine(word.text, self._cwd, self._is_secret, self._depth + 1)
                self.verdict.touches_file |= inner.touches_file
                if inner.hides_output or inner.removed:
                    return True
        return False

    def _touches_secret_file(self, command: Command) -> bool:
        """Return whether it prints or changes a secret file. Naming one counts, unless the program is known not to."""
        for path in (*command.reads, *command.writes):
            if self._is_secret(path) or _is_named_for_secret(path):
                return True
        if self._is_blind(command):
            return False
        texts = _without_loaded_files(command)
        if command.program in ("grep", "egrep", "rg"):
            texts = [text for text in texts if "|" not in text]  # `dotenv\|\.env` is a pattern, and names no file.
        if re.fullmatch(INTERPRETERS, command.program):
            texts += [word.text for word in command.inputs]
        takes_code = re.fullmatch(_TAKES_CODE, command.program) is not None
        # A path may be part of an argument, as in `HEAD:.env` and `open('.env')`.
        candidates = {*texts, *re.findall(r"""[^\s"'`=:,;|&<>(){}@]+""", " ".join(texts))}
        return any(self._names_secret_file(word, takes_code) for word in candidates if len(word) < 500)

    def _is_blind(self, command: Command) -> bool:
        arguments = command.arguments
        if command.program in ("git", "gh"):
            return command.program == "gh" or (bool(_BLIND_GIT.intersection(arguments[:3])) and "-p" not in arguments)
        if command.program in ("find", "ls"):
            passes_names = any(other.wrappers or other.program == "read" for other in self._commands)
            return not (passes_names or command.is_nested or "-exec" in arguments)
        return command.program in _BLIND_PROGRAMS and not any(word.startswith("/dev/") for word in arguments)

    def _names_secret_file(self, word: str, takes_code: bool) -> bool:
        if " " in os.path.basename(word) or "\0" in word + self._cwd:
            return False
        if takes_code and re.fullmatch(_MAY_BE_CODE, word) and not os.path.exists(os.path.join(self._cwd, word)):
            return False
        if self._is_secret(word):
            return True
        if not re.search(r"[*?\[]", word) or len(word) > 200 or word.count("*") > 3:
            return False
        # The files may be gone by now, so the pattern's own text counts too.
        matches = islice(glob.iglob(os.path.expanduser(word), root_dir=self._cwd or None), _MAX_GLOB_MATCHES)
        return self._is_secret(word.replace("*", "")) or any(map(self._is_secret, matches))


def _without_loaded_files(command: Command) -> list[str]:
    kept = []
    previous = ""
    for argument in command.arguments:
        is_ssh_key = previous == "-i" and command.program in ("ssh", "scp", "sftp")
        is_loaded = any(re.fullmatch(_LOADING_OPTION, option) for option in (previous, argument.partition("=")[0]))
        if not (is_ssh_key or is_loaded):
            kept.append(argument)
        previous = argument
    return kept


def _is_named_for_secret(path: str) -> bool:
    """Return whether a file is named like `db_password` or `token.txt`, and not like source code."""
    name = os.path.basename(path).removesuffix(".txt").lstrip(".")
    return "." not in name and names_credential(name)

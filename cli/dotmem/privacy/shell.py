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
from itertools import islice, pairwise

from dotmem import shell_syntax
from dotmem.privacy import passwords
from dotmem.privacy.values import REDACTED, is_placeholder, is_setting
from dotmem.shell_syntax import Command, Word


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SECRET_PROGRAMS = _names(
    """age ansible-vault bao bw chamber chpasswd cmdkey doppler dotenv dotenvx gopass gpg gpg2 htpasswd infisical
    keepassxc-cli keyring keytool kinit kubeseal lpass mkpasswd op openssl pass passwd printenv pwgen security setx
    smbpasswd sops ssh-add ssh-keygen sshpass vault wg wpa_passphrase cryptsetup convertto-securestring"""
)
# Programs whose arguments are the project's own names and text, as in `pytest -k password` and `grep token`.
_EVERYDAY_PROGRAMS = _names(
    """[ [[ awk black cargo cat cd chmod cp diff echo egrep eslint export fd find git go gofmt grep head jest jq ls make
    mkdir mocha mv mypy prettier printf pytest rg rm rspec ruff sed sort tail tee test touch tree tsc vitest wc"""
)
_EVERYDAY_SUBCOMMANDS = _names("test pytest jest vitest unittest install add build lint pr issue commit checkout grep")
_INTERPRETERS = r"python[\d.]*|node|ruby|perl|php|deno|bun"
# Programs that run the command or script that they are given.
_LAUNCHERS = _names("bash sh zsh ssh su docker podman kubectl oc npx uv heroku fly pwsh powershell eval")
# Programs that name a file without showing or setting what is in it.
_BLIND_PROGRAMS = _names(
    "[ [[ . cd chmod chown cp du echo file find ln ls mkdir mv printf rm source stat test touch wc"
)
_BLIND_GIT = _names("add rm mv status check-ignore ls-files restore checkout commit update-index")
# Options that hand a file to a program for its own use, as in `--env-file .env` and `ssh -i key`.
_LOADING_OPTION = r"--(?:env[-_]file|exclude|ignore|(?:ssl-)?(?:key|cert)(?:file)?|cacert|kubeconfig)|-var-file"
# These are also attributes in code, as in `grep process.env`, so they count as files only if they exist.
_MAY_BE_CODE = r"\.?\w[\w.]*\.(?:env|key|secrets?)|\.(?:key|secrets?)|credentials|kubeconfig"

# In a name that is split into words: DB_PASSWORD, --api-key, get-secret-value, X-Auth-Token.
_CREDENTIAL = (
    r"(?:pass(?:word|wd|phrase|code)|secret|token|credential|apikey)s?\b|\b(?:pass|pwd?|psk|creds?|keys?|keyvault"
    r"|keychain|auth|authorization|bearer|cookie|jwt|session ?id|requirepass|identified by)\b"
)
# Subcommands that handle secrets without naming one: docker login, heroku config:set, rabbitmqctl add_user.
_SECRET_SUBCOMMAND = (
    r"\b(?:log ?in|configure|config|env|vars|variables|ssm|kms|sts|decrypt|encrypt|unseal|wifi|acl"
    r"|(?:add|create|set) ?user|user ?(?:add|create|mod))\b"
)
_SECRET_PAIRS = (("terraform", "output"), ("tofu", "output"), ("helm", "template"), ("helm", "get"), ("net", "user"))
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


def names_credential(name: str) -> bool:
    return re.search(_CREDENTIAL, _split_name(name)) is not None


def examine(script: str, cwd: str, is_secret_file: Callable[[str], bool], depth: int = 0) -> Verdict:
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
            words += _secret_assignments(command)
            if self._touches_secret_file(command):
                self.verdict.touches_file = self.verdict.hides_output = True
                secret_pipelines.add(command.pipeline)
            elif _handles_secrets(command) or self._prints_secret_variable(command) or self._launches_one(command):
                self.verdict.hides_output = True
                secret_pipelines.add(command.pipeline)
            elif _presents_credential(command):
                secret_pipelines.add(command.pipeline)
            self._follow(command)
        # What feeds such a command is secret too, as in `echo VALUE | sudo -S`.
        for command in self._commands:
            if command.pipeline in secret_pipelines:
                words += [word for word in _values(command) if not self._is_secret_path(word.text)]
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
        """Whether it runs a command of the class somewhere else, as `ssh host 'cat .env'` does."""
        if command.program not in _LAUNCHERS or self._depth >= _MAX_DEPTH:
            return False
        arguments = command.arguments
        runs_arguments = command.program == "ssh" or "exec" in arguments or "run" in arguments
        if runs_arguments and (_SECRET_PROGRAMS.intersection(arguments) or arguments[-1:] == ["env"]):
            return True
        for word in [*command.words[1:], *command.inputs]:
            if " " in word.text:
                inner = examine(word.text, self._cwd, self._is_secret, self._depth + 1)
                self.verdict.touches_file |= inner.touches_file
                if inner.hides_output or inner.removed:
                    return True
        return False

    def _touches_secret_file(self, command: Command) -> bool:
        """A program that names a secret file is taken to print or change it, unless it is known not to."""
        for path in (*command.reads, *command.writes):
            if self._is_secret(path) or _is_named_for_secret(path):
                return True
        if self._is_blind(command):
            return False
        texts = _without_loaded_files(command)
        if re.fullmatch(_INTERPRETERS, command.program):
            texts += [word.text for word in command.inputs]
        for text in texts:
            # A path may be part of an argument, as in `HEAD:.env` and `open('.env')`.
            candidates = dict.fromkeys([text, *re.findall(r"""[^\s"'`=:,;|&<>(){}@]+""", text)])
            if any(self._names_secret_file(command, word) for word in candidates if len(word) < 500):
                return True
        return False

    def _is_blind(self, command: Command) -> bool:
        arguments = command.arguments
        if command.program in ("git", "gh"):
            return command.program == "gh" or (bool(_BLIND_GIT.intersection(arguments[:3])) and "-p" not in arguments)
        if command.program in ("find", "ls"):
            passes_names = any(other.wrappers or other.program == "read" for other in self._commands)
            return not (passes_names or command.is_nested or "-exec" in arguments)
        return command.program in _BLIND_PROGRAMS and not any(word.startswith("/dev/") for word in arguments)

    def _names_secret_file(self, command: Command, word: str) -> bool:
        if " " in os.path.basename(word) or "\0" in word + self._cwd:
            return False
        takes_code = re.fullmatch(rf"git|e?grep|rg|[jy]q|sed|awk|pytest|{_INTERPRETERS}", command.program)
        if takes_code and re.fullmatch(_MAY_BE_CODE, word) and not os.path.exists(os.path.join(self._cwd, word)):
            return False
        if self._is_secret(word):
            return True
        if not re.search(r"[*?\[]", word) or len(word) > 200 or word.count("*") > 3:
            return False
        # The files may be gone by now, so the pattern's own text counts too.
        matches = islice(glob.iglob(os.path.expanduser(word), root_dir=self._cwd or None), _MAX_GLOB_MATCHES)
        return self._is_secret(word.replace("*", "")) or any(map(self._is_secret, matches))


def _split_name(name: str) -> str:
    """Return `dbPassword` and `DB_PASSWORD` as `db password`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower()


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


def _is_everyday(command: Command) -> bool:
    if command.program == "git":
        return not any(word.startswith("credential") for word in command.arguments[:1])
    if command.program in _EVERYDAY_PROGRAMS:
        return True
    first_words = [word.partition(":")[0] for word in command.arguments[:2]]
    if first_words and (names_credential(first_words[0]) or re.search(_SECRET_SUBCOMMAND, first_words[0])):
        return False
    return bool(_EVERYDAY_SUBCOMMANDS.intersection(first_words))


def _secret_subcommand(command: Command) -> int:
    """Return how many arguments lead up to a subcommand that handles secrets, with it. Zero if there is none."""
    for count, argument in enumerate(command.arguments[:6], 1):
        name = _split_name(argument)
        is_subcommand = re.fullmatch(r"[A-Za-z][A-Za-z_:-]{1,40}|secrets?/[\w-]+", argument)
        if is_subcommand and (re.search(_CREDENTIAL, name) or re.search(_SECRET_SUBCOMMAND, name)):
            is_virtual_environment = argument == "env" and {"venv", "virtualenv"} & {
                command.program,
                *command.arguments,
            }
            return 0 if is_virtual_environment else count
        if (command.program, argument) in _SECRET_PAIRS:
            return count
    return 0


def _handles_secrets(command: Command) -> bool:
    program, arguments = command.program.lower(), command.arguments
    if program in _SECRET_PROGRAMS or program == "env" or "env:" in arguments:
        return True
    if program in ("set", "export", "declare") and not command.assignments and arguments in ([], ["-p"], ["-x"]):
        return True
    if _is_everyday(command):
        return False
    is_named_for_it = (
        program != "pwd" and "." not in program and names_credential(program)
    )  # Get-Secret, docker-credential-pass
    return is_named_for_it or _secret_subcommand(command) > 0


def _presents_credential(command: Command) -> bool:
    wrappers = [word.text for word in command.wrappers]
    if "sudo" in [*wrappers, command.program] and {"-S", "--stdin"} & {*wrappers, *command.arguments[:1]}:
        return True
    if _is_everyday(command):
        return False
    if _logs_in(command):
        return True
    takes_code = re.fullmatch(_INTERPRETERS, command.program)
    for word in [*command.words[1:], *command.inputs]:
        if word.text.startswith("-"):  # --password, -Ddb.password=VALUE
            if names_credential(word.text.partition("=")[0]):
                return True
        # A header, a form or a statement, such as `X-Api-Key: VALUE`. Paths and addresses have their own words.
        elif not takes_code and re.search(r"[\s=:]", word.text):
            without_paths = " ".join(part for part in re.split(r"[\s?]", word.text) if "/" not in part)
            if names_credential(without_paths):
                return True
    return False


def _logs_in(command: Command) -> bool:
    """Whether its arguments are those of a login, which most programs take in one of a few ways."""
    arguments = command.arguments
    for option, value in pairwise(arguments):
        if option in ("-u", "-U", "-a", "--user") and re.match(r"[A-Za-z][\w.@\\-]*[:,%]\S", value):  # -u bob:VALUE
            return True
        if option in ("-p", "-P", "-w") and {"-u", "-U"}.intersection(arguments) and value[:1].isalpha():
            return True
    if command.program == "curl" and "-b" in arguments:
        return True
    return any(passwords.is_word_and_number(part) for word in arguments for part in re.split("[:,%=]", word))


def _is_named_for_secret(path: str) -> bool:
    """Whether a file is named like `db_password` or `token.txt`, and not like source code."""
    name = os.path.basename(path).removesuffix(".txt").lstrip(".")
    return "." not in name and names_credential(name)


def _secret_assignments(command: Command) -> list[Word]:
    """Return the values in `DB_PASSWORD=VALUE make`, `make TOKEN=VALUE` and `export API_KEY=VALUE`."""
    values = [value for name, value in command.assignments if names_credential(name)]
    for word in [*command.wrappers, *command.words[1:]]:
        name, sign, value = word.text.partition("=")
        is_unquoted = word.end - word.start == len(word.text.encode(errors="replace"))
        if sign and is_unquoted and re.fullmatch(r"[A-Z][A-Z\d_]*", name) and names_credential(name):
            values.append(word._replace(text=value, start=word.start + len(name) + 1))
    return [value for value in values if not (is_placeholder(value.text) or is_setting(value.text))]


def _values(command: Command) -> list[Word]:
    """Return all that a command is given, but for the subcommands that say what it does."""
    count = _secret_subcommand(command)
    if not all(re.fullmatch(r"[a-z][a-z_:-]*", word) for word in command.arguments[:count]):
        count = 0
    if command.program.lower() in _SECRET_PROGRAMS or _is_everyday(command):
        count = 0
    return [*command.words[1 + count :], *command.inputs]

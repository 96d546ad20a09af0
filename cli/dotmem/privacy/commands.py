"""Tells by its own words whether one shell command handles secrets, presents a credential, or does everyday work."""

import re
from functools import lru_cache
from itertools import pairwise

from dotmem.privacy import passwords
from dotmem.privacy.values import is_placeholder, is_setting
from dotmem.shell_syntax import Command, Word


def name_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


SECRET_PROGRAMS = name_set(
    """age ansible-vault bao bw chamber chpasswd cmdkey doppler dotenv dotenvx gopass gpg gpg2 htpasswd infisical
    keepassxc-cli keyring keytool kinit kubeseal lpass mkpasswd op openssl pass passwd printenv pwgen security setx
    smbpasswd sops ssh-add ssh-keygen sshpass vault wg wpa_passphrase cryptsetup convertto-securestring"""
)
# Programs whose arguments are the project's own names and text, as in `pytest -k password` and `grep token`.
_EVERYDAY_PROGRAMS = name_set(
    """[ [[ awk black cargo cat cd chmod cp diff echo egrep eslint export fd find git go gofmt grep head jest jq ls make
    mkdir mocha mv mypy prettier printf pytest rg rm rspec ruff sed sort tail tee test touch tree tsc vitest wc"""
)
_EVERYDAY_SUBCOMMANDS = name_set(
    "test pytest jest vitest unittest install add build lint pr issue commit checkout grep"
)
INTERPRETERS = r"python[\d.]*|node|ruby|perl|php|deno|bun"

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
# Programs that take only options and file names, so that they can keep them at the end of a secret pipeline.
_FILTERS = name_set("base64 head sort tail uniq wc")
_DATABASE_KEY = r"(?i)\b(?:primary|foreign|unique|duplicate) key\b"


def names_credential(name: str) -> bool:
    """Return whether a name has a word for a credential in it, as `DB_PASSWORD` and `--api-key` do."""
    return re.search(_CREDENTIAL, _split_name(name)) is not None


@lru_cache(maxsize=4096)
def _split_name(name: str) -> str:
    """Return `dbPassword` and `DB_PASSWORD` as `db password`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower()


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
            makes_virtualenv = {"venv", "virtualenv"}.intersection([command.program, *command.arguments])
            return 0 if argument == "env" and makes_virtualenv else count
        if (command.program, argument) in _SECRET_PAIRS:
            return count
    return 0


def handles_secrets(command: Command) -> bool:
    """Return whether the command reads or sets secrets, so that neither its arguments nor its output may be kept."""
    program, arguments = command.program.lower(), command.arguments
    if program in SECRET_PROGRAMS or program == "env" or "env:" in arguments:
        return True
    if program in ("set", "export", "declare") and not command.assignments and arguments in ([], ["-p"], ["-x"]):
        return True
    if _is_everyday(command):
        return False
    # Get-Secret, docker-credential-pass
    is_named_for_it = program != "pwd" and "." not in program and names_credential(program)
    return is_named_for_it or _secret_subcommand(command) > 0


def presents_credential(command: Command) -> bool:
    """Return whether the command is given a credential in order to do other work."""
    wrappers = [word.text for word in command.wrappers]
    if "sudo" in [*wrappers, command.program] and {"-S", "--stdin"} & {*wrappers, *command.arguments[:1]}:
        return True
    if _is_everyday(command):
        return False
    if _logs_in(command):
        return True
    takes_code = re.fullmatch(INTERPRETERS, command.program)
    for word in [*command.words[1:], *command.inputs]:
        if word.text.startswith("-"):  # --password, -Ddb.password=VALUE
            if names_credential(word.text.partition("=")[0]):
                return True
        # A header, a form or a statement, such as `X-Api-Key: VALUE`. Paths and addresses have their own words.
        elif not takes_code and re.search(r"[\s=:]", word.text):
            without_paths = " ".join(part for part in re.split(r"[\s?]", word.text) if "/" not in part)
            if names_credential(re.sub(_DATABASE_KEY, "", without_paths)):
                return True
    return False


def _logs_in(command: Command) -> bool:
    """Return whether its arguments are those of a login, which most programs take in one of a few ways."""
    arguments = command.arguments
    for option, value in pairwise(arguments):
        if option in ("-u", "-U", "-a", "--user") and re.match(r"[A-Za-z][\w.@\\-]*[:,%]\S", value):  # -u bob:VALUE
            return True
        if option in ("-p", "-P", "-w") and {"-u", "-U"}.intersection(arguments) and value[:1].isalpha():
            return True
    if command.program == "curl" and "-b" in arguments:
        return True
    return any(passwords.is_word_and_number(part) for word in arguments for part in re.split("[:,%=]", word))


def secret_assignments(command: Command) -> list[Word]:
    """Return the values in `DB_PASSWORD=VALUE make`, `make TOKEN=VALUE` and `export API_KEY=VALUE`."""
    values = [value for name, value in command.assignments if names_credential(name)]
    for word in [*command.wrappers, *command.words[1:]]:
        name, sign, value = word.text.partition("=")
        is_unquoted = word.end - word.start == len(word.text.encode(errors="replace"))
        if sign and is_unquoted and re.fullmatch(r"[A-Z][A-Z\d_]*", name) and names_credential(name):
            values.append(word._replace(text=value, start=word.start + len(name) + 1))
    return [value for value in values if not (is_placeholder(value.text) or is_setting(value.text))]


def given_values(command: Command) -> list[Word]:
    """Return all that a command is given, but for the subcommands that say what it does."""
    if command.program in _FILTERS:
        return command.inputs
    count = _secret_subcommand(command)
    if not all(re.fullmatch(r"[a-z][a-z_:-]*", word) for word in command.arguments[:count]):
        count = 0
    if command.program.lower() in SECRET_PROGRAMS or _is_everyday(command):
        count = 0
    return [*command.words[1 + count :], *command.inputs]

"""What a shell command does with secret files and the environment, as far as its text tells."""

import glob
import os
import re
from collections.abc import Callable
from itertools import islice

from dotmem.privacy.values import REDACTED

# Programs that name a file without showing or setting what is in it.
_BLIND = (
    r"(?:ls|rm|touch|chmod|chown|stat|file|wc|du|mkdir|ln|test|\[\[?|cd|echo|printf|source|\."
    r"|(?:cp|mv)(?!.* /dev/)|find(?!.* -(?:exec|ok))"
    r"|git (?:add(?!.* -p)|rm|mv|status|check-ignore|ls-files|restore|checkout|commit|update-index))(?: |$)"
)
_PREFIX = r"(?:(?:sudo|time|command|then|do|if|!|\w+=\S*) )*+"
# Options that hand a file to a program for its own use.
_LOADED = r"(?:--(?:env[-_]file|exclude|ignore|(?:ssl-)?(?:key|cert)(?:file)?|cacert|kubeconfig)|-var-file)[= ]\S+"
_SSH_KEY = r"^((?:ssh|scp|sftp) .{0,200}?)-i \S+"
_WRITER = r"(?i)(?:tee|sed|perl|python[\d.]*|node|ruby|dotenv|yq|jq|dd|(?:set|add)-content|out-file)\b"
_WRITING = r"(?i)^(?:tee|dd|\w+-(?:content|file))\b| -\w?i\b|--in-place|write|append| set |['\"][wa]['\"]"
_ENVIRONMENT = (
    r"(?i)^(?:.{0,200}\b(?:exec|run|ssh)\b.{0,200} |.{0,200}\) |/usr/bin/)?"
    r"(?:env|printenv|export -p|declare -[px]|(?:gci|dir|get-childitem) env:)(?: -0)?$|^(?:set|export)$"
)
_SECRET_VARIABLE = r"(?i)^(?:(?:echo|printf) .{0,200}?\$\{?|printenv )\w{0,60}(?:pass|secret|token|key)"
_HARMLESS_VARIABLE = r"(?:PATH|HOME|PWD|SHELL|USER|LANG|LC_\w+|TERM|TZ|CI|VIRTUAL_ENV|\w*_ENV|\w*PATH|\w*_HOME)="
_MAY_BE_CODE = r"\.?\w[\w.]*\.(?:env|key|secrets?)|\.(?:key|secrets?)|credentials|kubeconfig"
_HEREDOC = r"""(?<!<)<<-? ?["'\\]?(\w+)"""
_COMMAND = r"""(?:"(?:[^"\\]|\\.)*+"?|'[^']*+'?|\\.|[<>]&|&>|[^;&|\n"'\\])++"""
_MOST_MATCHES = 200  # of one glob


class Use:
    copy = ""  # where it copies a secret file to
    writes = ""  # the secret file whose new content is in the command's text
    prints_file = False
    prints_environment = False  # as NAME=value lines
    prints_secret = False  # a variable's bare value


def examine(script: str, cwd: str, is_secret_file: Callable[[str], bool]) -> Use:
    """A program that names a secret file is taken to print it, unless it is known not to."""
    use = Use()
    commands = _commands(script)
    passes_names = any(re.match(r"xargs|while|for ", command) or "$" in command for command in commands)
    is_loaded = False

    def is_secret(path: str) -> bool:
        return path == use.copy != "" or is_secret_file(path)

    for command in commands:
        program, *arguments = (word.strip("\"'") for word in command.split())
        if program in ("cp", "mv") and any(map(is_secret, arguments[:-1])):
            use.copy = arguments[-1]
        is_loaded |= program in ("source", ".") and any(map(is_secret, arguments))
        use.prints_secret |= is_loaded and program in ("echo", "printf", "printenv") and _names_variable(command)
        if program == "cd":
            cwd = os.path.join(cwd, os.path.expanduser(command[3:].strip("\"'")))
        use.prints_environment |= bool(re.search(_ENVIRONMENT, command))
        use.prints_secret |= bool(re.search(_SECRET_VARIABLE, command))
        targets = [word.strip("\"'") for word in re.findall(r""">\|? ?("[^"]*"|'[^']*'|[^\s>"']+)""", command)]
        use.writes = use.writes or next(filter(is_secret, targets), "")
        is_blind = re.match(_BLIND, command) and not re.search(r"\$\((?:cat|<|grep|head|tail|sed|awk)|`cat", command)
        if is_blind and not (passes_names and command.startswith(("find", "ls"))):
            continue
        if path := _named_secret(re.sub(_LOADED, "", re.sub(_SSH_KEY, r"\1", command)), cwd, is_secret):
            use.prints_file = True
            if re.match(_WRITER, command) and re.search(_WRITING, command):
                use.writes = use.writes or path
    return use


def redact_environment(output: str) -> str:
    """Any variable may hold a secret, whatever its name, so only a few well-known ones keep their values."""
    return re.sub(rf"(?m)^((?:declare -\w+ |export )?+(?!{_HARMLESS_VARIABLE})\w+=).+", rf"\1{REDACTED}", output)


def _names_variable(command: str) -> bool:
    return re.search(r"\$\{?[A-Za-z]|^printenv \w", command) is not None


def _commands(script: str) -> list[str]:
    """Simple commands. A here-document is data, unless an interpreter gets it: then it joins that command."""
    kept: list[str] = []
    documents: list[list[str]] = []
    end = ""
    for line in script.replace("\\\n", " ").split("\n"):
        if end:
            end = "" if line.strip() == end else end
            documents[-1].append(line)
            continue
        kept.append(line)
        if match := re.search(_HEREDOC, line):
            end = match[1]
            documents.append([*re.findall(r"\b(?:python[\d.]*|node|ruby|perl|(?:ba|z)?sh)(?= )", line)[:1], "<<"])
    commands = re.findall(_COMMAND, "\n".join(kept)) + [" ".join(lines) for lines in documents if lines[0] != "<<"]
    commands = [re.sub(f"^{_PREFIX}", "", " ".join(command.split()).lstrip("({ ")) for command in commands]
    return [command for command in commands if command]


def _named_secret(command: str, cwd: str, is_secret: Callable[[str], bool]) -> str:
    takes_code = re.match(r"(?:git )?e?grep|rg|[jy]q|python|node|ruby|sed|awk|pytest", command)
    quoted = re.findall(r"""["']([^"'\n]*/[^"'\n/ ]*)["']""", command)  # a folder's name may hold spaces
    words: list[str] = re.findall(r"""[^\s"'`=:,;|&<>(){}@]+""", command)
    for word in dict.fromkeys(words + quoted):
        if takes_code and re.fullmatch(_MAY_BE_CODE, word) and not os.path.exists(os.path.join(cwd, word)):
            continue
        if is_secret(word):
            return word
        if re.search(r"[*?\[]", word) and len(word) < 200 and word.count("*") < 4:
            # The files may be gone by now, so the pattern's own text counts too.
            matches = islice(glob.iglob(os.path.expanduser(word), root_dir=cwd or None), _MOST_MATCHES)
            if is_secret(word.replace("*", "")) or any(map(is_secret, matches)):
                return word
    return ""

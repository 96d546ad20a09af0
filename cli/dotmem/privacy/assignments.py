"""Secrets that only their name gives away: `NAME=value` in all its spellings."""

import re
from collections.abc import Iterator

from dotmem.privacy.values import Span, holds, is_placeholder, is_public_id, is_random, is_term, is_word

_ASSIGNMENT = r"""(?x)
    (?:pass(?:wor[dt]|wd|phrase|code)?|pwd?|secret|token|key|auth(?:orization)?|credentials?|salt|_pat)
    (?:[_-]?(?:\d{1,2}|base|value|data|b64|prod|dev|test|live|old|new))?
    (?P<sign>
        ["']?\s{1,40}+value:[ ]                                  # name: PASSWORD, and on the next line value: VALUE
      | ["'],?\s{1,40}+"?value"?[:=][ ]?                         # key="password" value="VALUE"
      | (?::[ ]?[\w.&\[\]| ]{1,30}?|[ ]string)[ ]=[ ](?=["'`])   # password: str = "VALUE"
      | (?:\\?["']\]?|\*\*|`)?[ \t]{0,40}+                       # password=VALUE, "password": "VALUE"
        (?::=|:-|=>|\?=|={2,3}(?=[ ]?["'])|=(?!=)|:(?!:)(?:\*\*)?)
        [ \t]{0,40}+(?:[|>][-+]?\r?\n[ \t]{1,40}+)?
      | ["']?\]?\)?[ ](?:\|\||\?\?|or)[ ](?=["'`])               # env.PASSWORD || "VALUE"
      | >(?=[^<\n]{1,200}</)                                     # <password>VALUE</password>
      | (?:["'],[ ]?|\()(?=["'][^"'\n]{1,200}["']\s?\))          # getenv("PASSWORD", "VALUE"), setPassword("VALUE")
    )"""
# A string in any of the usual quotes, escaped ones too.
_QUOTED = r"""(?x) [bru]?(?:
    "{3}\s*+([^"]++) | \\"((?:[^"\\\n]|\\[^"\n])*+) | "((?:[^"\\\n]|\\.)*+) | '((?:[^'\\\n]|\\.)*+) | `([^`\n]*+) )"""
# Names, in snake case, of what a person chooses: db_password, client_secret.
_PASSWORD = r"(?:pass(?:wor[dt]|wd|phrase|code)|(?:^|_)(?:pass|pwd?)|secret)(?:_?[a-z0-9]{1,5})?$"
# Names of what a service issues: api_key, refresh_token.
_CREDENTIAL = (
    r"(?:api|access|secret|private|auth|signing|encryption|master|license|account|app|client|service|subscription)_?key"
    r"|(?:api|access|auth|refresh|bearer|bot|session|private|security)_?token"
)
# Names that often hold something else, so that the value must look generated: token, salt.
_OTHER = r"token|(?:^|_)(?:auth|authorization|credentials?|salt|pat)$"
# Names that only sound secret: PWD, public_key, next_token, has_password.
_NOT_SECRET = (
    r"^(?:old_?)?pwd$|(?:^|_)(?:public|pub|publishable|page|next|continuation"
    r"|has|is|use|show|ask|need|no|first|second)_"
)
# Words that show a value to be a description, as in `password: the one from the vault`.
_PROSE = (
    r"(?i)pass|secret|token|key|cred|\b(?:the|an?|to|for|of|is|if|in|or|and|not|be|with|from|use[ds]?|must|see)\b"
    r"|\b(?:min(?:imum)?|max(?:imum)?|least|char(?:acter)?s?|digits?|letters?|length|required|optional|only|hashed"
    r"|stored|expires?|rotated?|never|always|should|every|days?|bytes?|bits?)\b"
)
_ENOUGH = 200  # characters to judge a value by, so that turning many down takes linear time


def find(text: str, folded: str) -> Iterator[Span]:
    if not holds(folded, "pass pw secret token key auth credential salt _pat"):
        return
    done = 0
    for match in re.finditer(_ASSIGNMENT, folded):
        if match.start() >= done and (span := _Assignment(text, *match.span("sign")).secret()):
            done = span[1]
            yield *span, "assignment"


class _Assignment:
    """A name, the sign after it, and whatever follows."""

    def __init__(self, text: str, sign_start: int, start: int) -> None:
        self.text, self.start, self.sign = text, start, text[sign_start:start]
        line = text[max(sign_start - 80, 0) : sign_start].rpartition("\n")[2]
        self.before = line.rstrip("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-")
        self.name = line[len(self.before) :].lstrip("-")
        self.words = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", self.name).lower()
        self.is_password = bool(re.search(_PASSWORD, self.words)) and self.name not in ("pass", "PASS", "Pass")
        self.is_credential = self.is_password or bool(re.search(_CREDENTIAL, self.words))
        self.in_list = self.sign == "=" and self.before.endswith(("?", "&", ";"))  # a query or a connection string
        self.in_shell = self.sign in ("=", ":-") and self.name.isupper()

    def secret(self) -> tuple[int, int] | None:
        if re.search(_NOT_SECRET, self.words) and not (self.in_list and self.is_password):
            return None
        if self.sign.endswith("(") and not self.words.startswith(("set", "with")):
            return None
        if self.sign.rstrip().endswith(",") and not self.name.isupper():
            return None
        quoted = re.compile(_QUOTED)
        if match := quoted.match(self.text, self.start, self.start + _ENOUGH):
            group = match.lastindex or 0
            whole = quoted.match(self.text, self.start) if self._is_secret_string(match[group]) else None
            return whole.span(whole.lastindex or 0) if whole else None
        return self._bare()

    def _is_secret_string(self, value: str) -> bool:
        # In `input("Password: ")` the quote ends a string, and what follows it is code.
        if is_placeholder(value) or re.match(r"[\s,;)\]}]|[+.%][\w$ ]+[+.)]|[A-Z]+(?:_[A-Z]+)+$", value):
            return False
        if self.is_credential and self.in_shell:
            return len(value) > 2
        if self.is_password or self.name == "SECRET_KEY":
            return len(value) > 2 and not (" " in value and re.search(_PROSE, value))
        if self.is_credential:
            return len(value) > 5 and " " not in value and not re.fullmatch(r"(?i)[a-z_.-]*(?:key|token)", value)
        return self._looks_generated(value)

    def _bare(self) -> tuple[int, int] | None:
        if self.in_list:
            stop = r"\s\"'`" + (";" if self.before.endswith(";") else "&#")
        else:
            stop = {">": "<", ":-": "}"}.get(self.sign, r"\s\"'`")
        pattern = re.compile(rf"(?:(?!\\[nr]|\\\"|[&;][\w ]{{1,30}}=)[^{stop}])*+")
        ahead = self.text[self.start : self.start + _ENOUGH].partition("\n")[0].rstrip()
        value = _trim(pattern.match(ahead)[0])  # type: ignore[index]
        if is_placeholder(value) or is_placeholder(ahead):
            return None
        if self._is_yaml_phrase(ahead):
            return self.start, self.start + len(ahead)
        if not self._is_secret_word(value, ahead[len(value) :]):
            return None
        return self.start, self.start + len(_trim(pattern.match(self.text, self.start)[0]))  # type: ignore[index]

    def _is_yaml_phrase(self, rest: str) -> bool:
        is_phrase = re.fullmatch(r"[a-z0-9]+(?: [a-z0-9]+){1,7}", rest) and not re.search(_PROSE, rest)
        return bool(is_phrase) and self.is_password and self.sign == ": " and not self.before.strip()

    def _is_secret_word(self, value: str, after: str) -> bool:
        is_code = re.match(
            r"[-*&!(]*[A-Za-z_][\w.:>?!-]*[(\[<]|[(\[{]|[~.]{0,2}/[a-z]+/|\w+://|[a-zA-Z_]+\d?(?:\.[a-zA-Z_]+\d?)+$",
            value,
        )
        is_literal = self.in_list or self.sign in (">", ":-") or (self.in_shell and not after.startswith((",", ")")))
        if is_literal and (self.is_credential or (self.words.endswith("token") and len(value) > 11)):
            return not re.match(r"os\.|process\.env|[\w.]+[(\[]$|[~.]{0,2}/[a-z]+/|[01]$", value)
        if (is_code and not (is_random(value) and "(" not in value)) or len(value) < 4:
            return False
        if is_term(value):
            return False
        if is_word(value.lstrip("*&@!:")):
            if re.fullmatch(r"[a-z]{20,}|[A-Za-z]+(?:-[A-Za-z]+){2,}", value):  # too long for a word, and no variable
                return self.is_credential or self.words.endswith("token")
            # Only where a configuration file would have it: alone at the end of its line, and not in indented code.
            in_code = "=" in self.sign and self.sign != "=" and bool(self.before)
            is_name = re.search(r"_|[a-z][A-Z]", value) or re.search(_PROSE, value)
            is_alone = not after.partition(" #")[0].strip() and re.fullmatch(r"[\s+-]*(?:\w+\.)*", self.before)
            is_tight = self.sign == "=" and not after.lstrip().startswith((",", ")", ";"))
            return self.is_password and bool(is_alone or is_tight) and not in_code and not is_name
        if re.fullmatch(r"(?i)[a-z_]*(?:pass(?:word|wd)?|pwd?|secret|token|key)_?\d|\w+,\w+[=:].*", value):
            return False
        return self.is_password or (self.is_credential and len(value) > 5) or self._looks_generated(value)

    def _looks_generated(self, value: str) -> bool:
        """For names such as `token` and `key`, which parsers and dictionaries use as well."""
        if re.search(_OTHER, self.words) or re.fullmatch(r"pass|[A-Z\d_]+_KEY", self.name):
            is_mixed = re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z])[\w+/=.:~|!@#$%-]{8,}", value, re.ASCII)
            is_name = re.fullmatch(r"[A-Za-z]+(?:[_.:-][A-Za-z]+)+[_.:-]?v?\d{1,2}(?:[_.:-][A-Za-z]+)*", value)
            return bool(re.search("[A-Za-z]", value)) and (is_random(value) or bool(is_mixed and not is_name))
        return self.words.endswith("key") and is_random(value) and not is_public_id(value) and len(value) >= 20


def _trim(value: str) -> str:
    """Less the punctuation of the sentence or the code around it."""
    return value.rstrip(".,;:\\" if "(" in value or value.startswith("[") else ".,;:)]}\\")

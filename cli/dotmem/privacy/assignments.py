"""Finds the secrets that only their name gives away: `NAME=value` in all its spellings.

An assignment has three parts: a name, a sign and a value. The surer the name, the less the value has to look like a
secret. `password = "fish"` is one, while `token = "fish"` may be a line of a parser.
"""

import re
import string
from collections.abc import Iterator

from dotmem.privacy.values import Span, is_placeholder, is_public_id, is_random, is_term, is_word, keywords_in

_KEYWORDS = ("pass", "pw", "secret", "token", "key", "auth", "credential", "salt", "_pat")
_LOOKAHEAD = 200  # A value is judged by this many characters, so that turning many down takes linear time.
_NAME_CHARACTERS = string.ascii_letters + string.digits + "_-"

# The end of a name, and its sign. This is matched against lower-case text, whose lines may be those of a diff.
_ASSIGNMENT = r"""(?x)
    (?:pass(?:wor[dt]|wd|phrase|code)?|pwd?|secret|token|key|auth(?:orization)?|credentials?|salt|_pat)
    (?:[_-]?(?:\d{1,2}|base|value|data|b64|prod|dev|test|live|old|new))?   # password2, secret_key_base
    (?P<sign>
        ["']?\s[\s+-]{0,40}+value:[ ]                            # name: PASSWORD, and on the next line value: VALUE
      | ["'],?\s[\s+-]{0,40}+"?value"?[:=][ ]?                   # key="password" value="VALUE"
      | (?::[ ]?[\w.&\[\]| ]{1,30}?|[ ]string)[ ]=[ ](?=["'`])   # password: str = "VALUE"
      | (?:\\?["']\]?|\*\*|`)?[ \t]{0,40}+                       # what closes the name in config["password"]
        (?::=|:-|=>|\?=|={2,3}(?=[ ]?["'])|=(?!=)|:(?!:)(?:\*\*)?)   # password=VALUE, password: VALUE
        [ \t]{0,40}+(?:[|>][-+]?\r?\n[+-]?[ \t]{1,40}+)?         # password: |, and on the next line VALUE
      | ["']?\]?\)?[ ](?:\|\||\?\?|or)[ ](?=["'`])               # env.PASSWORD || "VALUE"
      | >(?=[^<\n]{1,200}</)                                     # <password>VALUE</password>
      | (?:["'],[ ]?|\()(?=["'][^"'\n]{1,200}["']\s?\))          # getenv("PASSWORD", "VALUE"), setPassword("VALUE")
    )"""

# Names, which are matched in snake case.
_PASSWORD_NAME = r"""(?x)                # What a person chooses:
    (?: pass(?:wor[dt]|wd|phrase|code)   # db_password
      | (?:^|_)(?:pass|pwd?)             # smtp_pass
      | secret )                         # client_secret
    (?:_?[a-z0-9]{1,5})?$                # password_prod
"""
_ISSUED_NAME = r"""(?x)                                                      # What a service issues:
    (?:api|access|secret|private|auth|signing|encryption|master|license
      |account|app|client|service|subscription)_?key                         # api_key
  | (?:api|access|auth|refresh|bearer|bot|session|private|security)_?token   # refresh_token
"""
_AMBIGUOUS_NAME = r"token|(?:^|_)(?:auth|authorization|credentials?|salt|pat)$"  # token, github_pat
_HARMLESS_NAME = r"""(?x)
    ^(?:old_?)?pwd$                                  # the shell's PWD
  | (?:^|_)(?:public|pub|publishable)_               # public_key
  | (?:^|_)(?:page|next|continuation)_               # next_token
  | (?:^|_)(?:has|is|use|show|ask|need|no)_          # has_password
  | (?:^|_)(?:first|second)_                         # second_pass
"""

# Values in quotes.
_QUOTED = r"""(?x) [bru]?(?:
    "{3}\s*+([^"]++)                   # in triple quotes
  | \\"((?:[^"\\\n]|\\[^"\n])*+)       # \"VALUE\", in JSON within JSON
  | "((?:[^"\\\n]|\\.)*+)              # "VALUE"
  | '((?:[^'\\\n]|\\.)*+)              # 'VALUE'
  | `([^`\n]*+) )                      # `VALUE`
"""
_NOT_A_STRING = r"""(?x)
    [\s,;)\]}]                         # input("Password: "), where the quote ends a string
  | [+.%][\w$ ]+[+.)]                  # "password="+value+"&"
  | [A-Z]+(?:_[A-Z]+)+$                # "DB_PASSWORD", which is the name of a variable
"""
_NAME_OF_A_KEY = r"(?i)[a-z_.-]*(?:key|token)"  # header_api_key = "x-api-key"
_DESCRIPTION = r"""(?xi)
    pass|secret|token|key|cred                                                     # password: "Wrong password"
  | \b(?:the|an?|to|for|of|is|if|in|or|and|not|be|with|from|use[ds]?|must|see)\b   # password: the one from the vault
  | \b(?:min(?:imum)?|max(?:imum)?|least|char(?:acter)?s?|digits?|letters?|length
       |bytes?|bits?)\b                                                            # password: minimum 12 characters
  | \b(?:required|optional|only|hashed|stored|expires?|rotated?
       |never|always|should|every|days?)\b                                         # password: rotated monthly
"""

# Values without quotes.
_END_OF_VALUE = r"""(?x: \\[nr] | \\" | [&;][\w ]{1,30}= )"""  # an escaped line end or quote, or &next=
_CODE = r"""(?x)
    [-*&!(]*[A-Za-z_][\w.:>?!-]*[(\[<]          # form["password"], load(), Optional<str>
  | [(\[{]                                      # (a or b)
  | [~.]{0,2}/[a-z]+/                           # /run/secrets/db
  | (?:[\w.-]+/)+[\w.-]+\.[a-z]{1,5}$           # config/token.rb
  | \w+://                                      # https://vault.example.com
  | [a-zA-Z_]+\d?(?:\.[a-zA-Z_]+\d?)+$          # self.password
"""
_NOT_A_LITERAL = r"""(?x)
    os\. | process\.env | [\w.]+[(\[]$          # PASSWORD=os.environ["X"]
  | [~.]{0,2}/[a-z]+/                           # PASSWORD=/run/secrets/db
  | [01]$                                       # SECRET=1
"""
_VARIABLE = r"""(?xi)
    [a-z_]*(?:pass(?:word|wd)?|pwd?|secret|token|key)_?\d   # password=password2
  | \w+,\w+[=:].*                                           # password=pw,user=name
"""
_YAML_PHRASE = r"[a-z0-9]+(?: [a-z0-9]+){1,7}"  # password: correct horse battery staple
_RUN_OF_WORDS = r"[a-z]{20,}|[A-Za-z]+(?:-[A-Za-z]+){2,}"  # my-very-own-key
_START_OF_SETTING = r"[\s+-]*(?:\w+\.)*"  # what precedes the name in `+ spring.datasource.password`
_LETTERS_AND_DIGITS = r"(?a)(?=.*\d)(?=.*[A-Za-z])[\w+/=.:~|!@#$%-]{8,}"  # hunter2x
_VERSIONED_NAME = r"[A-Za-z]+(?:[_.:-][A-Za-z]+)+[_.:-]?v?\d{1,2}(?:[_.:-][A-Za-z]+)*"  # cart-items-v2


def find(text: str, folded: str) -> Iterator[Span]:
    """Yield the secret values in `text`, of which `folded` is the lower-case form."""
    if not keywords_in(folded, _KEYWORDS):
        return
    done = 0
    for match in re.finditer(_ASSIGNMENT, folded):
        if match.start() < done:
            continue
        span = _Assignment(text, *match.span("sign")).secret()
        if span:
            done = span[1]
            yield *span, "assignment"


class _Assignment:
    """A name, the sign after it, and whatever follows."""

    def __init__(self, text: str, sign_start: int, value_start: int) -> None:
        self.text = text
        self.start = value_start
        self.sign = text[sign_start:value_start]
        line = text[max(sign_start - 80, 0) : sign_start].rpartition("\n")[2]
        self.before_name = line.rstrip(_NAME_CHARACTERS)
        self.name = line[len(self.before_name) :].lstrip("-")
        self.snake_name = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", self.name).lower()

        is_test_result = self.name in ("pass", "PASS", "Pass")  # PASS: test_login2
        self.is_password = bool(re.search(_PASSWORD_NAME, self.snake_name)) and not is_test_result
        self.is_credential = self.is_password or bool(re.search(_ISSUED_NAME, self.snake_name))
        self.in_query = self.sign == "=" and self.before_name.endswith(("?", "&", ";"))  # or in a connection string
        self.in_shell = self.sign in ("=", ":-") and self.name.isupper()

    def secret(self) -> tuple[int, int] | None:
        """Return where the value starts and ends, if it is a secret."""
        if not self._may_give_a_secret():
            return None
        quoted = re.compile(_QUOTED)
        opening = quoted.match(self.text, self.start, self.start + _LOOKAHEAD)
        if not opening:
            return self._bare_secret()
        if not self._is_secret_string(opening[opening.lastindex or 0]):
            return None
        whole = quoted.match(self.text, self.start) or opening
        return whole.span(whole.lastindex or 0)

    def _may_give_a_secret(self) -> bool:
        if re.search(_HARMLESS_NAME, self.snake_name) and not (self.in_query and self.is_password):  # but ;pwd=VALUE
            return False
        if self.sign.endswith("("):  # setPassword("VALUE"), but not getPassword("bob")
            return self.snake_name.startswith(("set", "with"))
        if self.sign.rstrip().endswith(","):  # getenv("PASSWORD", "VALUE"), but not ("password", "email")
            return self.name.isupper()
        return True

    def _is_secret_string(self, value: str) -> bool:
        if is_placeholder(value) or re.match(_NOT_A_STRING, value):
            return False
        if self.is_credential and self.in_shell:
            return len(value) > 2
        if self.is_password or self.name == "SECRET_KEY":
            is_description = " " in value and re.search(_DESCRIPTION, value)
            return len(value) > 2 and not is_description
        if self.is_credential:
            return len(value) > 5 and " " not in value and not re.fullmatch(_NAME_OF_A_KEY, value)
        return self._looks_generated(value)

    def _bare_secret(self) -> tuple[int, int] | None:
        rest_of_line = self.text[self.start : self.start + _LOOKAHEAD].partition("\n")[0].rstrip()
        value = self._bare_value(rest_of_line, 0)
        if is_placeholder(value) or is_placeholder(rest_of_line):
            return None
        if self._is_yaml_phrase(rest_of_line):
            return self.start, self.start + len(rest_of_line)
        if self._is_secret_bare_value(value, after=rest_of_line[len(value) :]):
            return self.start, self.start + len(self._bare_value(self.text, self.start))
        return None

    def _bare_value(self, text: str, start: int) -> str:
        """Return the unquoted value at `start`, less the punctuation of the sentence or the code around it."""
        stops = r"\s\"'`"
        if self.in_query:
            stops += ";" if self.before_name.endswith(";") else "&#"
        elif self.sign == ">":  # <password>VALUE</password>
            stops = r"<\n"
        elif self.sign == ":-":  # ${PASSWORD:-VALUE}
            stops = r"}\n"
        match = re.compile(rf"(?:(?!{_END_OF_VALUE})[^{stops}])++").match(text, start)
        value = match[0] if match else ""
        has_own_brackets = "(" in value or value.startswith("[")
        return value.rstrip(".,;:\\" if has_own_brackets else ".,;:)]}\\")

    def _is_yaml_phrase(self, rest_of_line: str) -> bool:
        if not self.is_password or self.sign != ": " or self.before_name.strip():
            return False
        return bool(re.fullmatch(_YAML_PHRASE, rest_of_line)) and not re.search(_DESCRIPTION, rest_of_line)

    def _is_secret_bare_value(self, value: str, after: str) -> bool:
        is_long_token = self.snake_name.endswith("token") and len(value) > 11
        if self._takes_literal(after) and (self.is_credential or is_long_token):
            return not re.match(_NOT_A_LITERAL, value)
        is_code = re.match(_CODE, value) and ("(" in value or not is_random(value))
        if is_code or len(value) < 4 or is_term(value):
            return False
        if is_word(value.lstrip("*&@!:")):
            return self._is_secret_word(value, after)
        if re.fullmatch(_VARIABLE, value):
            return False
        return self.is_password or (self.is_credential and len(value) > 5) or self._looks_generated(value)

    def _takes_literal(self, after: str) -> bool:
        """Return whether a value needs no quotes in this place, so that a bare word cannot be a variable."""
        is_keyword_argument = after.startswith((",", ")"))  # connect(PASSWORD=value, …)
        return self.in_query or self.sign in (">", ":-") or (self.in_shell and not is_keyword_argument)

    def _is_secret_word(self, word: str, after: str) -> bool:
        """Judge a value that has only letters. It counts where a configuration file would have it, and not in code."""
        if re.fullmatch(_RUN_OF_WORDS, word):
            return self.is_credential or self.snake_name.endswith("token")
        is_variable = re.search(r"_|[a-z][A-Z]", word)  # password: userInput
        is_in_code = "=" in self.sign and self.sign != "=" and self.before_name != ""  # self.password = value
        if not self.is_password or is_variable or is_in_code or re.search(_DESCRIPTION, word):
            return False
        ends_line = not after.partition(" #")[0].strip()
        if ends_line and re.fullmatch(_START_OF_SETTING, self.before_name):  # password: swordfish
            return True
        return self.sign == "=" and not after.lstrip().startswith((",", ")", ";"))  # use password=swordfish to log in

    def _looks_generated(self, value: str) -> bool:
        """Judge the value of a name such as `token` or `key`, which parsers and dictionaries use as well."""
        if re.search(_AMBIGUOUS_NAME, self.snake_name) or re.fullmatch(r"pass|[A-Z\d_]+_KEY", self.name):
            if is_random(value):
                return bool(re.search("[A-Za-z]", value))
            return bool(re.fullmatch(_LETTERS_AND_DIGITS, value)) and not re.fullmatch(_VERSIONED_NAME, value)
        return self.snake_name.endswith("key") and len(value) >= 20 and is_random(value) and not is_public_id(value)

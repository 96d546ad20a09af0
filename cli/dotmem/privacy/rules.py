"""The table of rules that find secrets. The surer the place of a value, the less it has to look like a secret.

`TOKENS`, `MARKED` and `IN_PROSE` apply to all text. The other two parts are guesses, which apply only to what dotmem
captures, so they never change a note or hold a file back. `tests/privacy/test_labelled.py` scores a change to any.
"""

import re
from collections.abc import Callable

from dotmem.privacy import passwords, vendors
from dotmem.privacy.labels import CODES, KEY, PASSWORD, PIN, SET_ISSUED, SET_KEY, SET_PASSWORD, SET_TOKEN, TOKEN, WEAK
from dotmem.privacy.matching import NUMBER, After, Around, Before, Column, Near, Rule, Table, Token, is_given
from dotmem.privacy.passwords import is_issued, is_literal, is_long_id, is_possible, is_strong, is_word_and_number
from dotmem.privacy.values import is_note_id, is_public_id, is_random, is_term

_Test = Callable[[str], object]


def _but_not(pattern: str, test: _Test = is_given) -> _Test:
    """Return a test that also turns down the values that begin with a match of the pattern."""
    return lambda value: not re.match(pattern, value) and test(value)


def _no_hash(test: _Test) -> _Test:
    return lambda value: test(value) and not is_public_id(value)


def _no_note_id(test: _Test) -> _Test:
    return lambda value: test(value) and not is_note_id(value)


def _is_link_token(value: str) -> bool:
    return is_long_id(value) or passwords.has_random_part(value)


def _is_app_password(groups: str) -> bool:
    """Return whether four groups of four letters are random, and no words."""
    return len(re.findall("[aeiou]", groups)) < 4 or bool(re.search("[^aeiouy ]{4}|q[^u]|[jqvxz][^aeiouy ]", groups))


def _is_real_card(number: str) -> bool:
    return len(set(number) - set(" -")) > 2  # Those that are published for tests repeat a digit or two.


def _is_in_path(token: str) -> bool:
    return ("@" in token or passwords.has_random_part(token)) and passwords.is_in_code(token)


def _option(programs: str, option: str) -> Rule:
    """Return the rule for what follows an option of some programs. Notes and answers quote such commands too."""
    program = "|".join(rf"{name}(?<![\w.-]{name})" for name in programs.split())
    pattern = rf"(?:{program})[a-z]{{0,7}}(?= ){_SAME_COMMAND}{option}{_ARGUMENT}"
    return Rule("flag", programs, pattern, _but_not(r"\d+:\d+$"))  # docker run --name mongo -p 27017:27017


_TOKEN_START = r"(?a)(?:^-?|[^\w-]|\\[nrt]|%3D|%20)$"  # also after a diff's sign, or an escape
_DIGITS = "0 1 2 3 4 5 6 7 8 9"
_NOT_A_TOKEN = r"(?!sk-ant-|xox)[a-z]{1,14}\d{0,2}(?:[_.-]+[a-z]{1,14}\d{0,2})*$|.{0,14}[xX]{12,}$"  # sk-learn-api
# A word that is no part of a path, an address or encoded data.
_ALONE = r"[A-Za-z0-9](?<![\w/.+\\%#@$-].)[A-Za-z0-9]{15,127}+(?![\w/+=(-]|\.\w)"
_BREAK = r"(?:\s|\\+[nrt]|[\"'`,+>#-](?!---))"  # between a key's lines, however they are quoted
_PRIVATE_KEY = (  # to its last line, or as far as it goes
    r"-----? ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-----?"
    r"(?:(?:(?!----? ?BEGIN)[\s\S]){0,16000}?----? ?END [A-Z0-9 ]{0,40}-----?"
    rf"|(?:{_BREAK}{{0,80}}+(?:\d{{1,6}}[\t→:] ?)?(?:[\w+/=]{{16,}}+|(?:Proc-Type|DEK-Info|Version):[^\n\\]*+))++"
    r"(?:(?:\n|\\n)[\w+/=]++(?! ))?)"
)
_END_OF_KEY = r"(?m)^(?:[A-Za-z0-9+/=]{1,76}+\r?\n){1,100}+-----END [A-Z0-9 ]{0,30}PRIVATE KEY-----"
_URL_PASSWORD = r"""://[^\s:/"'<>\[]{0,200}+:(?!\d{1,5}[/?])([^\s"<>`]{1,300}?)@(?![^\s"'@:,?]{0,99}@)"""
_ORACLE = r"""(?:\b(?:sqlplus|expdp|impdp|rman target) (?:-\w+ )?|oracle:\w{1,9}:)["']?\w{1,60}/([^\s@'"]{1,200})"""
_WEBHOOK = r"(?:hooks\.(?:slack|zapier)\.com/\w+|/api/webhooks(?=/\d{9})|office\.com/webhookb2)/([\w/@-]{20,})"
_ONE_TIME_LINK = (  # https://example.com/reset/VALUE, https://example.com/verify-email?code=VALUE
    r"://[^\s/]{1,200}+(?:/[^\s/]{0,60}){0,6}?/[\w-]{0,20}?(?i:reset|invit|verif|confirm|magic|activat|join|share)"
    r"[\w.-]{0,30}+(?:/\w{1,12}){0,2}?(?:/|\?(?:\w{1,20}=[^\s&]{0,99}&){0,5}?\w{1,20}=)([\w-]{16,}+)"
)
_SIGNATURE = r"(?i)[?&;](?:sig|hmac|[\w-]{0,8}signature)=([\w%+/=~-]{16,})"
_AUTHORIZATION = (
    r"""(?i)authorization\\?["']?\]?[ \t]{0,8}[:=,][ \t]{0,8}\\?["'`]?"""
    r"""(?:bearer|basic|token|bot|api-?key|negotiate)[ \t]{1,8}([\w+/=.~:|%!@#*-]*[\w+/=*])"""
)
_COOKIE = (
    r"""(?i)(?:\bcookie\\?["']?:[ \t]{0,8}\\?["']?|--cookie[ =]["']?)(?!samesite|path|domain|max-age|expires)"""
    r"""([\w.%-]{1,80}+=[^\s;"'`\\]*+(?:; ?[\w.%-]{1,80}+=[^\s;"'`\\]*+)*+)"""
)
_LOGIN_CALL = (  # auth=("admin", "VALUE"), smtp.login("bob", "VALUE")
    r"(?i)(?:auth(?:enticat(?:e|ion))?|log_?in|sign_?in|credentials?)(?: ?= ?)?"
    r"""\(["'][^"'\n]{1,99}+["'], ?["']([^"'\n]{1,200}+)["']\)"""
)
_SQL = r"(?i)\b(?:identified (?:with \w{1,40} )?by|(?:with|encrypted|login) password) '([^'\n]{1,200}+)'"

# Commands.
_SAME_COMMAND = r"\b(?:[^\n|;&]|(?<=\\)\n){0,300}?\s"
_ARGUMENT = r"""(?:"([^"\n]{1,500}+)"|'([^'\n]{1,500}+)'|([^\s"'`(\]-][^\s"'`]*+))"""
_CURL_USER = rf"""curl{_SAME_COMMAND}(?:-[a-zA-Z]{{0,4}}u ?|--(?:proxy-)?user[ =])["']?[^\s:"']{{0,99}}:([^\s"'`]++)"""
_FLAG = r"--(?:[a-z]{1,20}-){0,3}(?<!no-)(?<!ask-)(?:pass(?:word|wd|phrase)?|secret|token|(?:api|access|secret)-?key)"
_NEXT_WORD = r" {1,2}[a-z]+(?:[.,;:]?(?!\S)|\])"
# What comes before a flag in a sentence, where a command has its program: "Add --token support".
_IN_SENTENCE = r"(?<![^\s\[\"'])(?:[A-Z][a-z]+|the|an?|with|without|for|of|to|and|or|that|pass|use) $"
_is_argument = _but_not(
    r"(?:.{1,2}|[A-Z_]+|flags?|options?|arg\w*|param\w*|switch|and|was|for|with|requires)[\],.;:)]*$",
    lambda value: is_given(value.rstrip("],.)")),
)

# Assigned values.
_QUOTED = r"""(?x) [bru]?(?:
    "{3}\s*+([^"]++) | \\"((?:[^"\\\n]|\\[^"\n])*+)                   # in triple quotes, and in JSON within JSON
  | "((?:[^"\\\n]|\\.)*+) | '((?:[^'\\\n]|\\.)*+) | `([^`\n]*+) )
"""
_BARE = r"""(?x) (?![bru]["']) (?P<bare>
    (?<=\w>)[^<\n]++ | (?<=:-)[^}\n]++                                # <password>VALUE</password>, ${PASSWORD:-VALUE}
  | (?:(?!\\[nr"]|[&;][\w ]{1,30}=)[^\s"'`])++ )                      # up to an escaped line end or quote, or &next=
"""
_WORD = r"([^\W\d_]{4,}+(?:['’.:/-][^\W\d_]++)?+)"
_RUN_OF_WORDS = r"([a-z]{20,}+|[A-Za-z]++(?:-[A-Za-z]++){2,}+)(?![\w(\[/]|\.\w)"  # my-very-own-key
_LINE_OF_WORDS = r"([a-z0-9]++(?: [a-z0-9]++){1,23})[ \t\r]*(?:\n|$)"  # correct horse battery staple
_IN_SHELL = r"(?<![\w-])[A-Z\d_]+(?:=|:-)$"
_NEEDS_NO_QUOTES = rf"{_IN_SHELL}|[?&;][\w-]+=$|\w>$|:-$"  # so that a bare word cannot be a variable
_SETTING_LINE = r"""^[\w-]+\s*=\s*$|^[\s+-]*(?:\w+\.)*[\w-]+(?:=|["'*`]*\s*:[^=]*)$"""  # + spring.db.password=
_DESCRIPTION = (  # password: "Wrong password", password: minimum 12 characters
    r"(?i:(?:pass|secret|token|key|cred)|(?:the|an?|to|for|of|is|if|in|or|and|not|be|with|from|use[ds]?|must|see"
    r"|min(?:imum)?|max(?:imum)?|least|char(?:acter)?s?|digits?|letters?|length|bytes?|bits?|required|optional|only"
    r"|hashed|stored|expires?|rotated?|never|always|should|every|days?)\b)"
)
_DESCRIBES = rf".{{0,200}}?\b{_DESCRIPTION}"
# input("Password: "), where the quote ends a string; "password="+value+"&"; "DB_PASSWORD"
_is_string = _but_not(r"[\s,;)\]}]|[+.%][\w$ ]+[+.)]|[A-Z]+(?:_[A-Z]+)+$|.{0,2}$")
_is_unquoted = _but_not(r"os\.|process\.env|[\w.]+[(\[]$|[~.]{0,2}/[a-z]+/|[01]$|your$")
_is_plain_word = _but_not(rf".*[a-z][A-Z]|\w+\.|{_DESCRIBES}")  # password: userInput
_is_header_value = _but_not(r"(?:[a-z]{1,14}|[A-Z_]+|[a-z]+[_-][a-z]+)$")  # Bearer token, Bearer API_KEY

_CHOSEN_OR_ISSUED = SET_PASSWORD + SET_ISSUED
TOKENS = Table(
    *(Rule(*token, _but_not(_NOT_A_TOKEN, bool), given=_TOKEN_START) for token in vendors.TOKENS),
    Rule("random string", _DIGITS, _ALONE, passwords.is_generated, unless=r"[?&][\w-]+=$|SHA256:$"),  # watch?v=ID
    shortest=15,
)
MARKED = Table(
    Rule("private key", "private", _PRIVATE_KEY, re.compile(r"[A-Za-z0-9+/]{12}").search),
    Rule("private key", "-----end", _END_OF_KEY, bool),
    Rule("private key", "private-lines:", r"Private-Lines: \d+\s+((?:[A-Za-z0-9+/=]++\s++)++)"),
    # Addresses and headers.
    Rule("password in a URL", "://", _URL_PASSWORD),
    Rule("password in a URL", "@tcp(", r"\w:([^\s:]{1,200})@tcp\("),
    Rule("password in a URL", "sqlplus oracle: expdp impdp rman", _ORACLE),
    Rule("token in a URL", "://", r"://([\w-]{20,300}+)@", is_random),
    Rule("token in a URL", "://", _ONE_TIME_LINK, _is_link_token),
    Rule("token in a URL", "code= otp=", r"[?&](?:oob|auth_?)?(?i:code|otp)=([\w%./-]{16,})", is_random),
    Rule("signature in a URL", "sig= signature= hmac=", _SIGNATURE),
    Rule("webhook", "hooks. /webhook", _WEBHOOK),
    Rule("authorization header", "authorization", _AUTHORIZATION, _is_header_value),
    Rule("bearer token", "bearer", r"(?i)\bbearer[ \t]{1,8}([\w+/=.~|-]{11,}[\w=])", is_literal),
    Rule("cookie", "cookie", _COOKIE, lambda pairs: any(map(is_given, re.findall(r"=([^;]*)", pairs)))),
    # Commands and code.
    Rule("flag", "--", rf"{_FLAG}(?!{_NEXT_WORD})(?:=| {{1,2}}){_ARGUMENT}", _is_argument),
    Rule("flag", "--", rf"{_FLAG}(?={_NEXT_WORD}) +{_ARGUMENT}", _is_argument, unless=_IN_SENTENCE),
    Rule("flag", "pass:", r"""-pass(?:in|out)? ["']?pass:([^\s"']++)"""),
    Rule("flag", "curl", _CURL_USER),
    _option("mysql mariadb 7z", "-p"),
    _option("sshpass mongo", "-p ?"),
    _option("docker podman az oc helm cf", r"login(?: \S{1,200}+){0,8}? -p ?"),
    _option("redis-cli", "-a "),
    _option("sqlcmd bcp zip unzip", "-P ?"),
    _option("ldap", "-w ?"),
    _option("keytool jarsigner", r"-\w{3,9}pass "),
    _option("htpasswd", r"-\w{0,4}b\w{0,4} \S{1,200}+ \S{1,200}+ "),
    _option("secret", r"(?:set|put|create) [^\n|;&]{0,300}?(?:--body|-b|--value|--secret-string|<<<)[ =]"),
    Rule("password", "identified password", _SQL),
    Rule("password", "machine", r"machine \S{1,200}+\s{1,9}login \S{1,200}+\s{1,9}password (\S++)"),
    Rule("password", "env", r"ENV \w{0,60}(?:PASSWORD|SECRET|TOKEN|API_KEY) ([^\s=]++)"),
    Rule("password", "auth login log_in signin sign_in credential", _LOGIN_CALL),
    # Assignments. `password = "fish"` is a secret, while `token = "fish"` may be a line of a parser.
    After("assignment", _CHOSEN_OR_ISSUED, _QUOTED, _is_string, given=rf"{_IN_SHELL}|\bSECRET_KEY = $"),
    After("assignment", SET_PASSWORD, _QUOTED, _but_not(rf"(?=.* ){_DESCRIBES}", _is_string)),
    After("assignment", SET_ISSUED, _QUOTED, _but_not(r"(?i).* |.{0,5}$|[a-z_.-]*(?:key|token)$", _is_string)),
    After("assignment", SET_TOKEN, _QUOTED, is_issued),
    After("assignment", SET_KEY, r"""["'`]?([\w+/=.~:|-]{20,}+)(?![(\[])""", _no_hash(is_issued)),
    After("assignment", _CHOSEN_OR_ISSUED, _BARE + r"(?<![,)])", _is_unquoted, given=_NEEDS_NO_QUOTES),
    After("assignment", SET_TOKEN, _BARE, _but_not(".{0,11}$", _is_unquoted), given=r"(?:TOKEN|[?&;]\w*token)=$"),
    After("assignment", SET_PASSWORD, _BARE, is_literal),
    After("assignment", SET_ISSUED, _BARE, _but_not(".{0,5}$", is_literal)),
    After("assignment", SET_TOKEN, _BARE, is_issued),
    After("assignment", _CHOSEN_OR_ISSUED, _RUN_OF_WORDS),
    After("assignment", SET_TOKEN, _RUN_OF_WORDS, given=r"(?i)token\W+$"),
    After("assignment", SET_PASSWORD, r"""(\w[^;="'\n]{1,60});""", given=r"=[^;=]*;[\w ]+=$"),  # Host=db;Password=a b;
    After("assignment", SET_PASSWORD, _LINE_OF_WORDS, _but_not(_DESCRIBES), given=r"^\s*[\w-]+: $"),
    After("assignment", SET_PASSWORD, _WORD + r"[ \t\r]*(?:\n|$|(?<= )#)", _is_plain_word, given=_SETTING_LINE),
    After("assignment", SET_PASSWORD, _WORD + r"(?![\w(\[.]|\s*[,);])", _is_plain_word, given=r"\w=$"),
)

# What gives the next token as a value: "is", "to" and their like, or a sign. "On" is Finnish, right after the label.
_IS = r"(?i:is|was|are|ist|lautet|war|est|c'est|es|era|é|è|jest|je|är|er|adalah|là|это|będzie|são|son|sind|sont)"
_VERB = rf"(?: (?:{_IS}|(?i:be|to|as|now|still|remains|use|using|try|auf|e))|^ on)"
_SIGN = r"(?:[:=：—–→|是为為はが는은]| [-/]|[-=]>)"
_OPENING = r"""(?:```\w*\n|[\s"'`*“‘«„「])*+"""
_AS_VALUE = rf"(?:^|{_VERB}|{_SIGN}){_OPENING}$"
_GIVES = rf"[^\n.,]{{0,60}}?(?:{_VERB}|{_SIGN})"
_NOT_COUNTED = r"(?![\w(-]|[.,]\d|`? [a-z]+s\b)"  # "is 100000 rounds", "is one-time-use codes"
_NAMES_AN_ID = r"(?i:commit|sha|md5|hash|digest|checksum|fingerprint|\bid\b|uuid|session|request|trace)"
_CITES = r"(?:[\[@]|\b(?:in|on|at|by|from|since|see|of|under) )`?$"  # as done in HASH
_AFTER_USER = r"""(?: / |^:|^ is | \w{1,40}:|\bas \S{1,60} with |@\S{1,60} (?:and|with) )["'`*]{0,2}$"""
_FENCED = r"[^\n]{0,150}+\s{1,9}```\w*\n\s*+([^\n`]{6,200}?)\s*\n\s*```"
_CODE = r"(?=[A-Za-z-]{0,20}\d)[A-Za-z\d]{4,}+(?:-[A-Za-z\d]{3,}+)*+"
_LIST_OF_CODES = rf"[^\n]{{0,40}}?[\s:`*(-]++(?:1\. `?)?({_CODE}(?:[\s,;`*-]{{1,8}}+(?:and |\d\d?\. )?`?{_CODE})*+)"
_is_hex_key = _but_not(r"\w{40}$|.*-", is_long_id)  # Git and agents hand out the others.
_GIVEN_BEFORE = r"""^["'`]? (?:is|as|als|ist|comme|como) (?:the |my |our |das )?(?:\w+ )?\w+$"""  # use VALUE as the
_DIRECTLY = (
    rf"^(?:(?:\s*[^\s:]+)?(?:{_VERB}| ?{_SIGN})|(?: \S+){{2}}:| \S+ /){_OPENING}$"  # with at most two words between
)
_IS_QUOTED = rf"""(?: [^\n.,]{{1,40}}?)? {_IS}(?: now)? ["'“‘«„]([^"'”’»“\n]{{1,200}}+)["'”’»“]"""
_IS_JOINED_WORDS = r"[^\n.,]{0,60}? is:? `?([a-z]{3,}(?:-[a-z]{3,}){2,}+|(?:[A-Z][a-z]{2,}){3,}+)"
_IS_PIN = (
    rf"(?: code)?(?:{_SIGN}| =|(?: (?:for|of|to|on) [^\n.]{{1,40}}?)? {_IS})?{_OPENING}(\d{{4,8}}+|\d{{3}} \d{{3}})"
)
_SOON = r"[^\n]{0,60}?[\s:`\"']"
_is_code_list = _but_not(
    r".{0,7}$|(?:19|20)\d\d(?:-\d\d-| \D)|.*-[a-z]{5,}$", _no_note_id(lambda codes: not is_term(codes))
)

_ANY = PASSWORD + TOKEN + KEY + PIN + CODES + WEAK
IN_PROSE = Table(
    Near("password", PASSWORD + PIN + WEAK, test=is_strong),
    Near("token", TOKEN + KEY + CODES, test=is_strong),
    Before("password", _ANY, test=is_strong),
    Before("password", PASSWORD, test=_no_hash(is_possible), given=_GIVEN_BEFORE),
    Before("token", PASSWORD + TOKEN + KEY, test=_is_hex_key, given=_GIVEN_BEFORE),
    Column("password", PASSWORD, test=is_possible),
    Column("token", TOKEN + KEY + WEAK, test=is_strong),
    Near("password", PASSWORD, test=is_possible, given=rf"(?:{_VERB}|^\W*{_SIGN}){_OPENING}$"),
    Near("password", PASSWORD, test=_no_hash(is_possible), given=rf"{_SIGN}{_OPENING}$"),  # but not "Title: 3f2a1bc"
    Near("password", PASSWORD, test=_no_note_id(is_possible), given=rf"^{_OPENING}$"),
    Near("password", PASSWORD, test=_no_note_id(is_word_and_number), unless=_CITES),  # but not "on Windows11"
    Near("password", WEAK + PIN, test=is_word_and_number, given=_AFTER_USER),
    Near("token", TOKEN, test=_no_hash(is_possible), given=_DIRECTLY),
    Near("token", TOKEN, test=_no_note_id(_no_hash(is_possible)), given=rf"^{_OPENING}$"),
    Near("token", TOKEN + KEY, test=_no_hash(lambda value: is_random(value) and is_possible(value)), given=_AS_VALUE),
    Near("token", PASSWORD + TOKEN, test=_is_hex_key, unless=f"{_NAMES_AN_ID}|{_CITES}"),
    Near("token", PASSWORD + TOKEN, test=is_long_id, given=_AS_VALUE, unless=_NAMES_AN_ID),
    Near("token", KEY, test=_is_hex_key, given=rf"{_AS_VALUE}|^ \(`?$", unless=rf"""{_NAMES_AN_ID}|^["'`]? ?="""),
    After("password", PASSWORD + TOKEN + KEY, _FENCED, _but_not(r".*[ =]|[0-9a-f]{40}$", is_possible)),
    After("password", PASSWORD, _IS_QUOTED, _but_not(rf"(?=.* ){_DESCRIPTION}")),
    After("password", PASSWORD, rf"{_GIVES}{_OPENING}(\d{{6,}}+){_NOT_COUNTED}"),
    After("password", PASSWORD, _IS_JOINED_WORDS + _NOT_COUNTED),
    After("password", PASSWORD + PIN, _IS_PIN + _NOT_COUNTED),
    After("token", TOKEN + KEY, _SOON + r"([A-Z2-7]{4}(?: [A-Z2-7]{4}){3,7})\b", re.compile(r"\d").search),  # for 2FA
    After("password", CODES, _LIST_OF_CODES, _is_code_list),
)

# The small words that every sentence has, and a passphrase has not.
_SMALL_WORD = (
    rf"(?:{_DESCRIPTION}|(?i:are|was|were|has|have|had|can|will|does|did|but|that|this|these|when|which|what|how|why|you"
    r"|your|our|its|they|too|very|also|still|just|now|then|than|over|into|via|per|after|before|any|all|some|again|here"
    r"|there|und|der|die|das|nicht|wird|pas|les|des|une|trop|que|los|las|del|por|para|una|não|muy)\b)"
)
_PHRASE = rf"((?:(?!{_SMALL_WORD})[^\W\d_]{{3,}}+ ){{2,23}}(?!{_SMALL_WORD})[^\W\d_]{{3,}}+(?: \d++)?)"
_END = r"""(?=["'`*”’»]|[.,;!?)]?(?:\s*\n|\s*$)|[.,;!?)] | (?:and|but|so|if|for|[-—(]))"""
_SEED = r"(?<![\w-])((?:(?!(?:the|and|for|with|not|are|und|que|les)\b)[a-z]{3,8}(?: |\b(?! ?\w))){12,24}+)"
# What is said about a password: words with the ending of an adjective or a participle, and a few more.
_ADJECTIVE = r"""(?xi:
    \w+(?:ed|ing|ble|ive|al|ly|less|ous|ful|ic|ent|ant|ary|ory|ate|lete|where|crypt|text|case|side|ward|est|er|en)
  | (?:in|un|non)?(?:valid|correct|secure|safe|set|known|clear|good|right)
  | wrong|blank|short|strong|stale|plain|random|unique|simple|complex|common|default|there|above|below|enough|ready
  | reset|shown|built|bogus|dummy|fresh|local|again|today|first|absent|legacy|faulty|flaky|risky|yours|theirs
  | garbage|nonsense|binary|ascii|unicode|input|output|overkill|standard|opaque|alone )$"""
_CONDITION = r"(?i)\b(?:if|when|whether|unless|because|that|why|where|once|an?|each|every|no)\b[^.,;:\n]*$"
_WHOSE = r"(?: (?:for|of|on|to)(?: [\w@.-]{1,40}+){1,4}?)?"  # the password for the staging box
_IS_EXACTLY = rf"{_WHOSE}(?:(?: is|(?:, it)?'s| lautet| c'est)(?: (?:now|just|still))?:?|\*{{0,2}}:| =)\s"
_WITH_SYMBOL = r"[!@#$%^&*](?:(?<=\d.)|[^\s\d]{0,30}+\d)|\d[^\s\d!@#$%^&*]{1,30}+[!@#$%^&*]"
_LINE_OF_ITS_OWN = r"(?m)^[ \t>*`-]{0,12}+(\S{8,100}?)[`*]{0,2}[ \t]*(?=\n|$)"
# In code, a token ends at any punctuation of the syntax. A slash does not end base64, which is known by its padding.
_CODE_TOKEN = r"""(?x) (?<![A-Za-z]) (?=[^\s\d]{0,80}+\d)
    (?P<bare> (?: [^\s"'`()\[\]{}<>,;:=/\\|?] | \?(?=\w) | /(?=\S{0,80}=(?!\w)) ){8,300}+ =*+ )"""
_IN_PATH = r"^(?!.*\bs/\S*$).*[/\\]$"  # but not sed s/old/VALUE/
_HEX_KEY = r"(?<![\w.@-])(?:0x)?[0-9a-fA-F]{32,}+(?![\w@-]|\.\w)"
_CARD = r"[3-6](?<![\w.-].)\d{3}(?:[ -]?\d{4}[ -]?\d{4}[ -]?\d{4}|[ -]?\d{6}[ -]?\d{5})(?![\w-])"
_PAIRED = r"""(?P<bare>[^\s/"'`]++)(?!/)"""  # with a user's name, and unlike the path in git@example.com:shop/api2
_VARIABLE = r"=(?<=[A-Z\d]=)[\"']?((?:[a-z]{1,10}[-_]){0,2}[a-z\d]{20,200}+)(?![\w/.-])"  # MAILER=key-VALUE
_FOLLOWS_USER = r"(?i)\b(?:user(?:name)?|login):? [\w@.-]+(?:,| /) \w+$"  # user kim, password swordfish
_USER_AND_PASS = rf"(?i:user(?:name)?|login): ?[\w@.-]{{1,80}}+[\s,*-]{{1,8}}+[Pp]ass: ?([A-Za-z]{{5,40}}+){_END}"
_STATED_WORD = rf"{_IS_EXACTLY}{_OPENING}([A-Za-z][a-z]{{4,40}}+){_END}"  # My password is swordfish.
_STATED_PHRASE = rf"{_IS_EXACTLY}{_OPENING}{_PHRASE}{_END}"
_QUOTED_WORDS = r"""(?:(?: [\w-]+){0,4}? (?:to|auf))? ["“`]([^\W\d_]{5,}+(?: [^\W\d_]++){0,7})["”`]"""

_ANYWHERE = (
    Rule("card number", NUMBER, _CARD, _is_real_card, unless=r"(?i)(?:\b|_)id\W*$"),
    Rule("card number", "cvv cvc", r"(?i)\bcv[vc]2?(?: is|:| =|=)? ?(\d{3,4})\b"),
    Rule("account number", NUMBER, r"[A-Z](?<!\w.)[A-Z]\d\d ?[A-Z\d]{4}(?: ?\d{4}){2,6}(?: ?\d{1,3})?\b"),
    Rule("social security number", NUMBER, r"\d(?<![\w-].)\d\d-\d\d-\d{4}(?![\w-])"),
    Rule("password", "@", r"@[\w-]{1,60}+(?:\.[\w-]{1,60}+){1,5}+(?::| / )" + _PAIRED, is_possible),
    Rule("password", "admin: root:", r"\b(?:admin|root):" + _PAIRED, is_word_and_number),
    Rule("password", "auth login", r"\w:([a-z]{6,30}\d{1,4}) (?:for|as|to) [\w ]{0,12}(?:auth|log ?in)", is_possible),
    Rule("token", "=", _VARIABLE, lambda value: _no_hash(is_random)(re.split("[-_]", value)[-1])),
)
GUESSED_IN_PROSE = Table(
    *_ANYWHERE,
    Token("password", "! @ # $ % ^ & *", _WITH_SYMBOL, passwords.is_unmistakable),
    Around("password", _ANY, _LINE_OF_ITS_OWN, passwords.is_strong_alone),
    After("password", PASSWORD, _STATED_WORD, _but_not(_ADJECTIVE), unless=_CONDITION),
    After("password", PASSWORD, _STATED_PHRASE, _but_not(r"\w{3,}(?:ed|ing|ly|ble) "), unless=_CONDITION),
    After("password", PASSWORD, _QUOTED_WORDS, _but_not(_ADJECTIVE, _is_plain_word), unless=r"\b(?i:an?) \w+$"),
    After("password", PASSWORD, _SOON + r"([a-z]{4}(?: [a-z]{4}){3})(?![\w-])", _is_app_password),
    After("password", PASSWORD, _SOON + r"([a-z]{16})(?![\w-])", _is_app_password, given=r"(?i)\bapp\W"),
    After("password", PASSWORD, rf" ([a-z]{{5,40}}+){_END}", _but_not(_ADJECTIVE), given=_FOLLOWS_USER),
    Rule("password", "pass:", _USER_AND_PASS, _but_not(_ADJECTIVE)),
    After("seed phrase", PASSWORD, rf"[^\n]{{0,60}}?[\s:`\"']*{_SEED}"),
    Rule(
        "seed phrase",
        "wallet seed words",
        rf"""(?m)(?:^|["'`]|: | are ){_SEED}""",
        lambda words: len(words.split()) in (12, 24),
    ),
)
GUESSED_IN_CODE = Table(
    *_ANYWHERE,
    Rule("key", "", _HEX_KEY, unless=r"(?i)\b(?:git|commit|sha\d*|revision|object|checksum|digest)\b"),
    Rule("password", "", _CODE_TOKEN, passwords.is_in_code, unless=_IN_PATH),
    Rule("password", "/ \\", _CODE_TOKEN, _is_in_path, given=_IN_PATH),
)

"""Finds passwords and tokens in prose: a password-like token near a word for a credential, in any common language.

The more a token looks like a password, the further from the word it may stand. `hunter2` must be given as the value
("the password is hunter2"), while `Tr0ub4dor!x` may be anywhere near. Words, names in code, paths and terms such as
`SHA-256` are never password-like, so talk about passwords stays as it is.
"""

import re
from collections.abc import Iterator
from functools import cache

from dotmem.privacy.values import REDACTED, Span, is_placeholder, is_public_id, is_random, is_term

# Words for what a person chooses. These are stems, which may be inflected or be part of a compound.
_PASSWORD_STEMS = """
    password passwd passphrase passcode passwort passwört kennwort zugangsdaten wachtwoord lösenord losenord passord
    adgangskode kodeord salasana contraseña contrasena contrasenya palavra_passe senha hasło haslo hasła heslo jelszó
    jelszav parola parolă şifre sifre lozinka geslo slaptažod parool nenosiri mot_de_passe mots_de_passe kata_sandi
    kata_laluan mật_khẩu mat_khau парол лозинк κωδικ συνθηματικ סיסמ كلمة_المرور كلمة_السر كلمة_مرور رمز_عبور گذرواژه
    پاس_ورڈ पासवर्ड পাসওয়ার্ড கடவுச்சொல் รหัสผ่าน 密码 密碼 口令 パスワード パスフレーズ 暗証番号 비밀번호 비번 암호 패스워드
"""
_KEY_WORDS = "key clé chave chiave llave klucz klíč nyckel anahtar"  # Caches and tables have keys too.
_PASSWORD_WORDS = "pw pwd mdp clave sandi psk"
# Words for what a service issues.
_TOKEN_STEMS = """
    token secret credential api_key apikey access_key license_key licence_key credencia credenzial identifiants
    segredo segreto geheimnis schlüssel sleutel jeton токен секрет ключ учетн учётн 密钥 密鑰 金鑰 秘钥 令牌 凭证 憑證
    トークン シークレット キー 認証情報 토큰 시크릿 인증키 api_키
"""
# Words that mostly mean something else, so that only a token that is very much like a password counts.
_WEAK_WORDS = """
    pass pin keys creds login logins log_in logged_in sign_in signin auth authenticate authentication user username
    account admin root cookie bearer otp wifi vpn sudo keystore unlock decrypt логин 账号 帳號
"""
# What gives the next token as a value: "is", "to" and their like.
_LINKS = """
    is was are be to as now still remains use using try ist lautet war auf est c'est es era é è e jest je är er on
    adalah là это będzie
"""
_SIGNS = ":=：—–→|是为為はが는은"
_LETTER = "[a-zà-žа-яά-ώ]"
_WORD_START = "(?<![a-z])"
_REACH_AFTER = 150  # characters
_REACH_BEFORE = 80

# Scripts that put no spaces between words end a token too.
_TOKEN = r"""[^\s"'`“”‘’«»„·|\u0e00-\u0e7f\u2013-\u2192\u3000-\u9fff\uac00-\ud7af\uff00-\uffef]++"""
_CODE = r"""(?x)
    \+?[A-Za-z_][\w.:]*[(\[{<] | [-\[<{(\\\#./] | @[a-z][\w/.-]*$       # verify(x), --flag, [id], @name
  | ~/ | [A-Z]:\\ | .*:// | [\w.@-]+(?:/[\w.@*-]+){2,}/?$               # paths and addresses
  | [\w./@*+-]+\.[a-z]{1,7}(?:[:\#]L?[\d:-]+|::.*)?$                    # cart.py:12, me@example.com
  | [A-Za-z_]+\d?(?:(?:\.|::|->)[A-Za-z_]+\d?)+$                        # self.key2
  | [a-z]+\d?(?:_[a-z]+\d?)+$ | Test[A-Z]\w*(?:/\w+)*$                  # test_login2, TestLogin/case12
  | [A-Za-z_]+(?:20[014]|30[124]|4[02]\d|50[0-4])(?:_?[A-Z][a-z]+|_[a-z]+)+$   # handle401Response
  | [a-z][\w/-]*@[v^~]?\d\d?(?:\.[\w.-]+)?$                             # react@18
  | [A-Za-z][\w/-]*?\d\.\d{1,2}(?:[.-]\w+)*$                            # Ubuntu22.04
  | [a-z]+(?:-[a-z]+)*-v?\d\d?(?:-[a-z\d]{1,8})*$                       # us-east-1
  | [A-Z]{1,10}-\d+$ | [A-Z]{1,3}\d+$ | [a-z/-]+\#\d+$ | \d{4}-\d\d-\d\d  # SHOP-123, TS2345, shop#12, dates
  | [\w.]+\*\d+$ | \d+\*[\w.]+$                                         # size*2
  | [0-9a-f]{7,40}[~^] | [\w/-]+@[0-9a-f]{40}$                          # git's revisions
"""
_REST_OF_NAME = r"(?:[-_./]?[A-Za-z0-9]){1,100}+"  # password-reset-k7m2x9ab is a name, and holds no value
# The password is "open sesame".
_QUOTED_VALUE = r""" (?:is|was|ist|lautet|est|es|é|è) (?:now )?["'“‘«„]([^"'”’»“\n]{1,200}+)["'”’»“]"""
_LINES_OF_VALUES = r"(?:\s{1,20}+(?:[-*] |\w{1,20}: )?\S{1,300}+[ \t]*+(?=\n|$)){1,4}"  # each with one word
_EXPRESSION = (
    r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+|[\d.-]+[A-Za-z]?[\d.-]*\.\d.*|\d+&\w+=?"  # crc32.Sum32, a drawing's path
)
_NAMES_A_HASH = r"(?i)\b(?:git|commit|sha\d*|revision|object|checksum|digest)\b"
_PIN = (
    r"(?:(?i:pin|passcode|otp)(?: code)?(?: is|:| =)?|PIN [^\n.]{1,40} is) (\d{4,8})(?![\w-]|\.\d)"  # The PIN is 4821.
)


@cache
def _vocabulary(ascii_only: bool) -> list[tuple[str, str, str]]:
    """Return each word for a credential, with its kind and the pattern that finds it."""
    groups = (  # The kind, the words, what may precede one, and how many letters may inflect it.
        ("password", _PASSWORD_STEMS, "", 5),
        ("password", _PASSWORD_WORDS, _WORD_START, 0),
        ("token", _TOKEN_STEMS, "", 2),
        ("key", _KEY_WORDS, _WORD_START, 0),
        ("weak", _WEAK_WORDS, _WORD_START, 0),
    )
    vocabulary = []
    for kind, words, start, letters in groups:
        # After a word in a script without spaces, the value may follow at once.
        ending = rf"(?:(?<!{_LETTER})|{_LETTER}{{0,{letters}}}+(?![a-z]))"
        for word in words.split():
            spaced = word.replace("_", " ")
            if word.isascii() or not ascii_only:
                vocabulary.append((spaced, kind, start + spaced + ending))
    return vocabulary


def _credential_words(text: str) -> Iterator[tuple[int, int, str]]:
    """Yield where each word for a credential starts and ends, and its kind: "password", "token", "key" or "weak"."""
    # No letter but İ changes its length in lower case.
    folded = text.replace("İ", "I").lower().replace("_", " ").replace("-", " ")
    for word, kind, pattern in _vocabulary(text.isascii()):
        if word in folded:  # This costs far less than compiling the pattern.
            for match in re.finditer(pattern, folded):
                yield match.start(), match.end(), kind


def _tokens(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Yield the tokens that start in a range, without the punctuation around them or a label such as `admin:`."""
    for match in re.compile(_TOKEN).finditer(text, start, end + 300):
        if match.start() >= end:
            return
        token = match[0].rstrip(".,;:?\\")
        label = re.match(r"(?:\*\*|[:=(]|[\w.@-]{1,40}+[:=](?![:/=]|$)|[a-z]{2,20}/(?=[A-Z\d][^/]*$))*+", token)
        skipped = label.end() if label else 0
        if label and _is_strong(label[0].strip("*:=(/")):
            skipped = 0
        token = token[skipped:].removesuffix("**")
        if not re.search(r"[(\[{]", token):
            token = token.rstrip(")]}.,")
        if token:
            yield match.start() + skipped, match.start() + skipped + len(token)


def _is_possible(token: str) -> bool:
    """Whether the token could be a password: it mixes letters with digits or symbols, and is no name or path."""
    if len(token) < 6 or REDACTED[:-1] in token or is_placeholder(token) or is_term(token.rstrip("!")):
        return False
    if not re.search(r"[^\W\d_]", token) or not re.search(r"\d|[!@#$%^&*+~]\w", token):
        return False
    is_encoded = is_random(token) and all(re.search(kind, token) for kind in ("[A-Z]", r"\d", r"^[^./~-][^.]*$"))
    return is_encoded or not re.match(_CODE, token)


def _is_strong(token: str) -> bool:
    """Whether the token looks like a password by itself, as `Summer2024!`, `Tr0ub4dor` and `x7$kQ9zL` do."""
    if len(token) < 8 or not re.search(r"\d", token) or not _is_possible(token):
        return False
    if re.search(r"[\[\]{}<>;\\]|\$[({]|%[0-9A-Fsdv]|\w=\w|,", token):
        return False
    if re.search(r"[!@#$%^&*]", token.strip("*")) and re.search(r"[A-Za-z]{2}", token):
        return True
    if not (re.search("[a-z]", token) and re.search("[A-Z]", token)):
        return False
    word_and_number = re.search(r"[A-Za-z][a-z]{2}[-_.]?\d{3}|\d\d[-_.]?[A-Z][a-z]{2}|[a-z]{3}\d\d[-_][A-Za-z]", token)
    digits_for_letters = len(re.findall(r"[A-Za-z]\d+(?=[A-Za-z])", token)) > 1
    return bool(word_and_number or digits_for_letters or is_random(token))


def is_word_and_number(token: str, digits: int = 2) -> bool:
    """Whether the token is the commonest kind of weak password, such as `summer2024`."""
    is_shaped = re.fullmatch(rf"[A-Za-z][a-z]{{3,}}\d{{{digits},}}[a-z]?", token) and len(token) >= 8
    return bool(is_shaped) and _is_possible(token) and not is_public_id(token)


def _is_long_id(token: str) -> bool:
    """Whether it is a long run of hexadecimal digits or a UUID, which is a secret only by what is said of it."""
    return len(token) >= 20 and is_public_id(token.removeprefix("0x")) and not token.isdigit()


def _is_given_as_value(between: str) -> bool:
    """Whether the text between the word and a token presents the token as the word's value."""
    between = between.rstrip(" \t\n\"'`*“‘«„「")
    if not between or between[-1] in _SIGNS or between.endswith((" -", " /", "->", "=>")):
        return True
    return between.split()[-1].lower() in _LINKS.split()


def _is_secret(token: str, kind: str, between: str, after: str) -> bool:
    """Judge a token that follows a word for a credential."""
    if _is_strong(token):
        return True
    is_value = _is_given_as_value(between)
    if _is_long_id(token):
        names_an_id = re.search(r"(?i)commit|sha|hash|digest|\bid\b|uuid|session|request|trace", between)
        if kind == "key":
            return is_value and " " in between.strip() and not names_an_id and len(token) not in (36, 40)
        return kind != "weak" and not names_an_id and (is_value or len(token) != 40)
    if kind in ("key", "weak"):
        return False
    if kind == "token":
        is_direct = is_value and (len(between.split()) <= 2 or is_random(token))
        return is_direct and _is_possible(token) and not is_public_id(token)
    if _is_possible(token):
        return is_value or is_word_and_number(token)
    if not is_value or is_placeholder(token) or not between.strip():
        return False
    if token.isdigit():  # "the password is 48291377", but not "is 12 characters"
        return len(token) >= 6 and not re.match(r" [a-z]+s\b", after)
    # Words that are run together, as prose does not have them: "the password is correct-horse-battery".
    is_phrase = re.fullmatch(r"[a-z]{3,}(?:-[a-z]{3,}){2,}|(?:[A-Z][a-z]{2,}){3,}", token)
    return bool(is_phrase) and between.strip(" `:").endswith("is") and not re.match(r"`? [a-z]+s\b|\(", after)


def find(text: str) -> Iterator[Span]:
    found: set[tuple[int, int]] = set()
    for start, end, kind in _credential_words(text):
        if text.startswith("}", end):  # ${PASSWORD}
            continue
        for span in (*_values_after(text, start, end, kind), *_values_before(text, start, end, kind)):
            if span not in found:
                found.add(span)
                yield *span, "token" if kind in ("token", "key") else "password"


def _values_after(text: str, word_start: int, word_end: int, kind: str) -> Iterator[tuple[int, int]]:
    quoted = re.compile(_QUOTED_VALUE).match(text, word_end)
    if kind == "password" and quoted and not is_placeholder(quoted[1]):
        yield quoted.span(1)
    if pin := re.compile(_PIN).match(text, word_start):
        yield pin.span(1)
    start = word_end
    rest_of_name = re.compile(_REST_OF_NAME).match(text, word_end)
    if rest_of_name and text[word_end - 1].isascii():
        start, kind = rest_of_name.end(), "weak"
    for first, last in _tokens(text, start, _reach(text, start)):
        if _is_secret(text[first:last], kind, text[start:first], text[last : last + 20]):
            yield first, last


def _values_before(text: str, word_start: int, word_end: int, kind: str) -> Iterator[tuple[int, int]]:
    """A value may come first: "use Tr0ub4dor as the password"."""
    start = max(word_start - _REACH_BEFORE, 0)
    start = max(start, text.rfind("\n", start, word_start) + 1)
    for first, last in _tokens(text, start, word_start):
        is_whole = first > start or not text[first - 1 : first].strip()
        if is_whole and _is_secret_before(text[first:last], kind, text[last:word_end]):
            yield first, last


def _is_secret_before(token: str, kind: str, between: str) -> bool:
    """Judge a token that precedes a word for a credential. `between` runs to the word's end."""
    if _is_strong(token):
        return True
    is_value = re.match(r"""["'`]? (?:is|as|als|ist|comme|como) (?:the |my |our |das )?(?:\w+ )?\w+$""", between)
    return kind == "password" and bool(is_value) and _is_possible(token) and not is_public_id(token)


def _reach(text: str, start: int) -> int:
    """Return where the text that belongs to a word ends: with its line, or with the short lines that it announces."""
    end = start + _REACH_AFTER
    line_end = text.find("\n", start, end)
    if line_end < 0:
        return end
    if not text[start:line_end].rstrip().endswith((":", "：", " is")):
        return line_end
    values = re.compile(_LINES_OF_VALUES).match(text, line_end)
    return values.end() if values else line_end


def unlabelled(text: str) -> Iterator[tuple[int, int]]:
    """Yield all that looks like a password, a key or a personal number, whatever stands beside it.

    This is too strict for prose. It is for commands, error lines and diffs, where a value often has no label.
    """
    for match in re.finditer(r"""(?:[^\s"'`()\[\]{}<>,;:=/\\|]|/(?=\S{0,80}=(?!\w))){8,300}+=*+""", text):
        token = match[0].rstrip(".?")
        before = text[max(match.start() - 60, 0) : match.start()].rpartition("\n")[2]
        is_key = re.fullmatch(r"(?:0x)?[0-9a-fA-F]{32,}", token) and not re.search(_NAMES_A_HASH, before)
        is_personal = re.fullmatch(r"\d{3}-\d\d-\d{4}|[3-6]\d{14,15}", token)  # social security and card numbers
        is_in_path = before.endswith(("/", "\\")) and "@" not in token and not re.search(r"\bs/\S*$", before)
        is_code = (is_in_path or re.fullmatch(_EXPRESSION, token)) and not _has_random_part(token)
        parts = (token, token.removeprefix("-p"), *re.split("[@%]", token))
        is_password = any(_is_strong(part) or is_word_and_number(part, digits=3) for part in parts)
        if is_key or is_personal or (is_password and not is_code):
            yield match.start(), match.start() + len(token)


def _has_random_part(token: str) -> bool:
    return any(is_random(part) for part in token.split("."))


def remove_unlabelled(text: str) -> str:
    kept, done = [], 0
    for start, end in unlabelled(text):
        kept += [text[done:start], REDACTED]
        done = end
    return "".join(kept) + text[done:]


def looks_like_one(value: str) -> bool:
    """Whether a whole value looks like a password or a key."""
    return _is_strong(value) or _is_long_id(value)

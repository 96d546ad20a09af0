"""Finds what announces a secret: a word for one in many languages, or a name that is assigned a value."""

import re
from collections.abc import Iterator
from functools import cache

Label = tuple[str, int, int]  # kind, start, end

# The kinds of word. A rule names them among its cues.
PASSWORD, TOKEN, KEY, PIN, CODES, WEAK = "<password> ", "<token> ", "<key> ", "<pin> ", "<codes> ", "<weak> "
# The kinds of assigned name. Such a label ends where the value starts.
SET_PASSWORD, SET_ISSUED, SET_TOKEN, SET_KEY = "<password=> ", "<issued=> ", "<token=> ", "<key=> "

# In these lists, an underscore stands for a space or a hyphen.
# Words for what a person chooses. These are stems, which may be inflected or be part of a compound.
_PASSWORD_STEMS = """
    password passwd passphrase passcode passwort passwört kennwort zugangsdaten wachtwoord lösenord losenord passord
    adgangskode kodeord salasana contraseña contrasena contrasenya palavra_passe senha hasło haslo hasła heslo jelszó
    jelszav parola parolă şifre sifre lozinka geslo slaptažod parool nenosiri mot_de_passe mots_de_passe kata_sandi
    kata_laluan mật_khẩu mat_khau парол лозинк κωδικ συνθηματικ סיסמ كلمة_المرور كلمة_السر كلمة_مرور رمز_عبور گذرواژه
    پاس_ورڈ पासवर्ड পাসওয়ার্ড கடவுச்சொல் รหัสผ่าน 密码 密碼 口令 パスワード パスフレーズ 暗証番号 비밀번호 비번 암호 패스워드
    pass_phrase seed_phrase seed_words recovery_phrase secret_phrase mnemonic
"""
_KEY_WORDS = "key clé chave chiave llave klucz klíč nyckel anahtar"  # Caches and tables have keys too.
_PASSWORD_WORDS = "pw pwd mdp clave sandi psk"
_PIN_WORDS = "pin otp tan puk 2fa_code mfa_code sms_code verification_code security_code one_time_code door_code 验证码"
_CODE_STEMS = "backup_code recovery_code recovery_key scratch_code license_code activation_code product_key 恢复码"
# Words for what a service issues.
_TOKEN_STEMS = """
    token secret credential api_key apikey access_key license_key licence_key credencia credenzial identifiants
    segredo segreto geheimnis schlüssel sleutel jeton токен секрет ключ учетн учётн 密钥 密鑰 金鑰 秘钥 令牌 凭证 憑證
    トークン シークレット キー 認証情報 토큰 시크릿 인증키 api_키 creds
"""
# Words that mostly mean something else, so that only a token that is very much like a password counts.
_WEAK_WORDS = """
    pass keys login logins log_in logged_in sign_in signin auth authenticate authentication user username
    account admin root cookie bearer wifi vpn sudo keystore unlock decrypt логин 账号 帳號
"""
_LETTER = "[a-zà-žа-яά-ώ]"
_WORD_START = "(?<![a-z])"
# The kind, its words, what must precede one, and how many letters may inflect it.
_GROUPS = (
    (PASSWORD, _PASSWORD_STEMS, "", 5),
    (PASSWORD, _PASSWORD_WORDS, _WORD_START, 0),
    (TOKEN, _TOKEN_STEMS, "", 2),
    (KEY, _KEY_WORDS, f"{_WORD_START}(?<!cache )(?<!primary )(?<!idempotency )(?<!public )", 0),
    (PIN, _PIN_WORDS, _WORD_START, 0),
    (CODES, _CODE_STEMS, "", 1),
    (WEAK, _WEAK_WORDS, _WORD_START, 0),
)
_SHARED_CUES = ("pass", "code", "key", "cred", "log", "auth", "user", "phrase", "paro", "eno", "asen", "slo", "pw")
_REST_OF_NAME = r"(?<=[A-Za-z])(?:[-_./]?[A-Za-z0-9]){1,100}+"  # password-reset-k7m2x9ab is a name, and holds no value
_FIELD = r"(?<!\w )(?i:key):"  # `key:` and `cache_key:` are fields, unlike "here is the key:".

# The end of a name, and its sign. This is matched against lower-case text, whose lines may be those of a diff.
_ASSIGNMENT = r"""(?x)
    (?:pass(?:wor[dt]|wd|phrase|code)?|pwd?|secret|token|key|auth(?:orization)?|credentials?|salt|_pat|mnemonic)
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
_ASSIGNMENT_CUES = ("pass", "pw", "secret", "token", "key", "auth", "credential", "salt", "_pat", "mnemonic")
# The kind of a name is that of the first pattern that is found in it. Its words are joined by underscores.
_NAMES = (
    ("", r"^(?:OLD_?)?PWD$|(?i:(?:^|_)(?:public|pub|publishable|page|next|continuation|first|second)_)"),
    ("", r"(?i)(?:^|_)(?:has|is|use|show|ask|need|no)_|^(?-i:PASS|Pass)$"),  # has_password, PASS: test_login2
    (SET_PASSWORD, r"(?i)(?:pass(?:wor[dt]|wd|phrase|code)|_pass|(?:^|_)pwd?|secret|mnemonic)(?:_?[a-z0-9]{1,5})?$"),
    (SET_ISSUED, r"(?i)(?:api|access|secret|private|auth|signing|encryption|master|license)_?key"),
    (SET_ISSUED, r"(?i)(?:account|app|client|service|subscription)_?key"),
    (SET_ISSUED, r"(?i)(?:api|access|auth|refresh|bearer|bot|session|private|security)_?token"),
    (SET_TOKEN, r"(?i)token|(?:^|_)(?:auth|authorization|credentials?|salt|pat|pass)$|^(?-i:[A-Z\d_]+_KEY)$"),
    (SET_KEY, r"(?i)key$"),
)


def words(text: str) -> Iterator[Label]:
    """Yield the words for a credential."""
    # No letter but İ changes its length in lower case.
    folded = text.replace("İ", "I").lower().replace("_", " ").replace("-", " ")
    ascii_only = text.isascii() or not re.search(r"[^\x00-\x7f\W]", text)  # Dashes and emoji are no letters.
    vocabulary = _vocabulary(ascii_only)
    likely = (entry for cue in filter(folded.__contains__, vocabulary) for entry in vocabulary[cue])
    for kind, pattern in [(kind, pattern) for word, kind, pattern in likely if word in folded]:
        for match in re.finditer(pattern, folded):
            start, end = match.span()
            if rest := re.compile(_REST_OF_NAME).match(text, end):
                yield WEAK, start, rest.end()
            elif kind == KEY and re.compile(_FIELD).match(text, start):
                yield WEAK, start, end
            elif not text.startswith("}", end):  # ${PASSWORD}
                yield kind, start, end


@cache
def _vocabulary(ascii_only: bool) -> dict[str, list[tuple[str, str, str]]]:
    """Return each word for a credential with its kind and its pattern, by a cue that it shares with others."""
    vocabulary: dict[str, list[tuple[str, str, str]]] = {}
    for kind, group, start, letters in _GROUPS:
        # After a word in a script without spaces, the value may follow at once.
        ending = rf"(?:(?<!{_LETTER})|{_LETTER}{{0,{letters}}}+(?![a-z]))"
        for word in group.split():
            spaced = word.replace("_", " ")
            if word.isascii() or not ascii_only:
                # A pattern that begins with its literal is many times quicker, so it then looks back at its start.
                pattern = f"{spaced}(?<={start}{spaced}){ending}"
                cue = next((cue for cue in _SHARED_CUES if cue in word), spaced)
                vocabulary.setdefault(cue, []).append((spaced, kind, pattern))
    return vocabulary


def assignments(text: str, folded: str) -> Iterator[Label]:
    """Yield each `NAME=`, in all its spellings, that may be given a secret. `folded` is the text in lower case."""
    if not any(map(folded.__contains__, _ASSIGNMENT_CUES)):
        return
    for match in re.finditer(_ASSIGNMENT, folded):
        name_end, sign = match.start("sign"), match["sign"]
        name = re.split(r"[^A-Za-z0-9_-]", text[max(name_end - 60, 0) : name_end])[-1].lstrip("-")
        if sign.endswith("(") and not name.lower().startswith(("set", "with")):  # getPassword("bob")
            continue
        if sign.rstrip().endswith(",") and not name.isupper():  # ("password", "email")
            continue
        joined = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name)
        if text.endswith(";PWD", 0, name_end):  # In a connection string, this is not the shell's working folder.
            joined = "password"
        if kind := next((kind for kind, pattern in _NAMES if re.search(pattern, joined)), ""):
            yield kind, name_end - len(name), match.end()

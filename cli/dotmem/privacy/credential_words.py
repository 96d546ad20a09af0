"""Finds the words for a password, a token or a key, in many languages."""

import re
from collections.abc import Iterator
from functools import cache

from dotmem.privacy.values import keywords_in

# The kinds of word.
PASSWORD = "password"
TOKEN = "token"
KEY = "key"
WEAK = "weak"

# In these lists, an underscore stands for a space or a hyphen.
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
_LETTER = "[a-zà-žа-яά-ώ]"
_WORD_START = "(?<![a-z])"
# The kind, its words, what must precede one, and how many letters may inflect it.
_GROUPS = (
    (PASSWORD, _PASSWORD_STEMS, "", 5),
    (PASSWORD, _PASSWORD_WORDS, _WORD_START, 0),
    (TOKEN, _TOKEN_STEMS, "", 2),
    (KEY, _KEY_WORDS, _WORD_START, 0),
    (WEAK, _WEAK_WORDS, _WORD_START, 0),
)


def find(text: str) -> Iterator[tuple[int, int, str]]:
    """Yield where each word for a credential starts and ends, and its kind."""
    # No letter but İ changes its length in lower case.
    folded = text.replace("İ", "I").lower().replace("_", " ").replace("-", " ")
    ascii_only = text.isascii() or not re.search(r"[^\x00-\x7f\W]", text)  # Dashes and emoji are no letters.
    vocabulary = _vocabulary(ascii_only)
    for word in sorted(keywords_in(folded, vocabulary)):
        kind, pattern = vocabulary[word]
        for match in re.finditer(pattern, folded):
            yield match.start(), match.end(), kind


@cache
def _vocabulary(ascii_only: bool) -> dict[str, tuple[str, str]]:
    """Return each word for a credential, with its kind and the pattern that finds it."""
    vocabulary = {}
    for kind, words, start, letters in _GROUPS:
        # After a word in a script without spaces, the value may follow at once.
        ending = rf"(?:(?<!{_LETTER})|{_LETTER}{{0,{letters}}}+(?![a-z]))"
        for word in words.split():
            spaced = word.replace("_", " ")
            if word.isascii() or not ascii_only:
                vocabulary[spaced] = kind, start + spaced + ending
    return vocabulary

import pytest

from dotmem.privacy.redactor import Redactor

REDACTOR = Redactor()


@pytest.mark.parametrize(
    "place",
    [
        "the password for the box that we set up last week is §",
        "use § as the db password",
        "| User | Password | Host |\n|---|---|---|\n| guest | none | Windows11 |\n| bob | `§` | db |",
        "credentials:\n  bob\n  §",
        "log in as admin with §.",
        "Das Datenbankkennwort habe ich auf § geändert",
        "mdp du serveur : §",
        "hasło do bazy to §",
        "veritabanı şifresi §",
        "новый пароль §",
        "本番のパスワードは§です",
        "口令§，别忘了",
        "كلمة المرور هي §",
        "डेटाबेस का पासवर्ड § है",
    ],
)
@pytest.mark.parametrize("secret", ["Heron2211-Oak", "Badger@2024", "W@lnutGr0ve"])
def test_a_password_near_a_word_for_one_goes(place, secret):
    assert REDACTOR.redact(place.replace("§", secret)) == place.replace("§", "[redacted]")


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("lösenordet är §", "sommar2024"),
        ("pw: §", "cedarfox9"),
        ("The new password is:\n\n```\n§\n```", "cedarfox128"),
        ("the token is §", "hunter234"),
        ("salasana on §", "kissa7x"),
        ("log in with bob / §", "marmot77"),
        ('ftp.login("bob", "§")', "abcd efgh ijkl"),
        ("+- name: DB_PASSWORD\n+  value: §", "marmot77"),
        ("the PIN is §", "4821"),
        ("senha: §", "48291377"),
    ],
)
def test_a_weak_password_goes_when_it_is_given_as_the_value(place, secret):
    assert REDACTOR.redact(place.replace("§", secret)) == place.replace("§", "[redacted]")


@pytest.mark.parametrize(
    "text",
    [
        "Password: at least 12 characters",
        "The refresh token is 64-byte and lasts 30min",
        "The admin password is in 1Password",
        "Token: ES256-signed, checked by handle401Response",
        "Passwords are hashed with PBKDF2-HMAC-SHA256 or argon2id",
        "The secret is AES-256-GCM encrypted with an Ed25519PrivateKey",
        "Call decodeUTF16LEToUTF8 before hashing the password",
        "The password reset broke in 3f2a1bc, see SHOP-1234 and auth/reset.py:120",
        "Hash the password [k7m2x9ab]",
        "2026-03-01-reset-password-k7m2x9ab.md",
        "Login fails on Windows11 and Ubuntu22.04 with next-auth@4.24",
        "The token limit of Qwen2.5-Coder-32B is 131072",
        "The password prompt hangs on Windows11",
        "The password is 8-64 characters",
        "Das Passwort wird mit SHA-256 gehasht",
        "密码使用bcrypt加密，令牌是JWT",
        "Set-Cookie: SameSite=Strict breaks the login",
        "The log shows <private> instead of the name, so install the profile",
    ],
)
def test_talk_about_secrets_stays(text):
    assert REDACTOR.redact(text) == text


@pytest.mark.parametrize("text", ["Ask the <private> Bluebird team", "Met <private> in place of Bluebird"])
def test_an_unclosed_tag_that_is_not_plainly_a_mention_protects(text):
    assert "Bluebird" not in REDACTOR.redact(text)


def test_remember_says_what_it_removed(shop):
    done = shop.dotmem("remember", "The staging password is Heron2211-Oak <private>ask Bluebird")
    assert done.stderr == "Removed before saving: private span, password.\n"
    assert shop.dotmem("remember", "Prices are in cents").stderr == ""


def test_remember_keeps_all_of_a_long_title(shop):
    shop.dotmem("remember", "See the title", "--title", "Prices are in cents " * 30 + "okapi")
    assert "okapi" in shop.notes()[0]["body"]

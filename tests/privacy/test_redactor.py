"""Secrets here are built from parts, so that no scanner takes them for real."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dotmem.privacy.redactor import Finding, Redactor, fingerprint

REDACTOR = Redactor()
BODY = "q7Zk2Lm9" + "Xw4Rt8Vb1Nc6" + "Hy3Jd5Fg0Ps2Ae7U"
HEX = "9f8e7d6c" + "5b4a39281706f5e4" + "d3c2b1a0"
BEGIN, END = (f"-----{word} RSA PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))
PREFIXES = "sk-ant-api03- sk-proj- ghp_ github_pat_ glpat- AIza xoxb- sk_live_ whsec_ npm_ pypi-Ag hf_ sbp_ gsk_ ya29."
TOKENS = [
    *(prefix + BODY for prefix in PREFIXES.split()),
    "AKIA" + BODY[:16].upper(),
    "SK" + HEX,
    f"SG.{BODY}.{BODY}",
    f"eyJ{BODY}.eyJ{BODY}.{BODY}",
]
PLACES = r"""
DB_PASSWORD=§
export PGPASSWORD='§'
DB_PASS=§ ./run
+API_KEY=§
password = §
  password: §
  password: § # staging
spring.datasource.password=§
{"client_secret": "§", "a": 1}
{\"password\": \"§\"}
connect(user="a", password="§")
const apiKey = '§';
password: str = "§"
password := "§"
'password' => '§',
config["password"] = "§"
os.getenv("DB_PASSWORD", "§")
user.setPassword("§")
${DB_PASSWORD:-§}
<password>§</password>
**Password:** §
- name: DB_PASSWORD⏎  value: §
password: |⏎  §
https://example.com/a?user=b&password=§&c=d
https://example.com/a?access_token=§
Server=db;User Id=sa;Password=§;Encrypt=true
postgres://app:§@db:5432/shop
redis://:§@cache
the password is §
The password for the staging db is §.
I changed the password to `§`
log in with password § please
my API key is §
deploy --password § --force
deploy --api-key=§
mysql -u root -p§ shop
const secret = process.env.JWT_SECRET || "§";
password = env["DB_PASSWORD"] ?? '§'
gh secret set API_KEY --body §
wrangler secret put NAME <<< §
sqlcmd -U sa -P §
keytool -list -storepass §
htpasswd -b users admin §
ldapsearch -D cn=admin -w §
la contraseña es §
数据库密码是§，别忘了
curl -sS -u admin:§ https://example.com
sshpass -p '§' ssh host
docker login -u me -p §
curl -H "Authorization: Bearer §" https://example.com
Authorization: Basic §
X-Api-Key: §
CREATE USER a IDENTIFIED BY '§';
ENV DB_PASSWORD §
get(url, auth=("admin", "§"))
| Password | § |
machine example.com login me password §
""".strip().splitlines()
ORDINARY = r"""
password = request.form["password"]
self.password = password
connect(password=password, token=token)
def login(user: str, password: str, token: str | None = None):
    token: str
    password: SecretStr
    password: Optional[str] = None
max_tokens=100
MAX_TOKENS=4096
PASSWORD=${DB_PASSWORD}
TOKEN=$(gh auth token)
API_KEY=<your key>
API_KEY=your-api-key-here
password: "{{ vault_password }}"
token: ${{ secrets.GITHUB_TOKEN }}
api_key = os.environ["API_KEY"]
const secret = process.env.JWT_SECRET;
sorted(rows, key=lambda row: row.id)
token: the parser's unit
password: the user's password
getpass("Password: ") or input("Name: ")
The password is stored in the vault, and the token is expired.
The password is `hashed` with sha256.
use the --password flag, or --token TOKEN
docker login --password-stdin
mysql -u root -p shop
mkdir -p build
Add --token support, and pass --password explicitly
<usage><total_tokens>29393</total_tokens><tool_uses>18</tool_uses></usage>
token: db/migrate/20240301120000_add_token.rb
postgres://app:${PASSWORD}@db/shop
http://localhost:8080/@scope/name
ssh://git@example.com:22/repo
Authorization: Bearer $TOKEN
Bearer authentication is used
commit 2fd4e1c67a2d28fced849ee1bb76e7391b93eb12
key: 123e4567-e89b-12d3-a456-426614174000
cache_key = "2fd4e1c67a2d28fced849ee1bb76e7391b93eb12"
sk-learn-compatible-estimators
Changed the password to argon2id
auth: OAuth2-based login
token: uint64_t
the API key is `STRIPE_KEY_V2`
PWD=/home/dev/shop
PASS: test_login2
ssh -i <private-key> host
""".strip("\n").splitlines()


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:4])
@pytest.mark.parametrize("place", ["use §.", '"a\\n§"', "-§"])
def test_vendor_tokens(token, place):
    assert REDACTOR.redact(place.replace("§", token)) == place.replace("§", "[redacted]")


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("secret", ["hunter2x", BODY, "Tr0ub4dor!x", "s3cret.Pa55"], ids=range(4))
def test_a_secret_goes_and_its_surroundings_stay(place, secret):
    place = place.replace("⏎", "\n")
    assert REDACTOR.redact(place.replace("§", secret)) == place.replace("§", "[redacted]")


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("password: §", "swordfish"),
        ("password: §", "correct horse battery staple"),
        ('password = "§"', "open sesame \\" + '" now'),
        ("DB_PASSWORD=§", "a&b;c(d,e"),
        ("DB_PASSWORD=§", "pässwörd" * 100),
        ("mysql://root:§@db/shop", "p@ss/w0rd"),
        ("Cookie: §", "theme=dark; session=a1"),
        ("use password=§ to log in", "swordfish"),
        ("the password is §.", "correct-horse-battery"),
        ("JWT_SECRET=§", "my-super-secret-key"),
        ("client_secret: §", "very-long-secret-value"),
        ('DB_PASSWORD="§"', "the secret pass"),
        ("GITHUB_TOKEN=§", "abcdefghijklmnop"),
        ("password=§", "P@ssw0rd(1)"),
        ("MAPS_KEY=§", HEX),
        ("token: §", HEX),
        ("here is the key: §", HEX[:32]),
        ("deploy --password §", "swordfish"),
        ("İİİ secret=§", "hunter2x"),
        ('{"k": "§\\n"}', f"{BEGIN}\\n{BODY}\\n{END}"),
    ],
    ids=lambda value: value[:8],
)
def test_awkward_secrets(place, secret):
    assert REDACTOR.redact(place.replace("§", secret)) == place.replace("§", "[redacted]")


@pytest.mark.parametrize(
    ("place", "lines"),
    [
        ("a § b", [BEGIN, BODY, "Ab==", END]),
        ("§\n\nThat was the key.", [BEGIN, BODY, BODY]),
        ("§", [BODY, "Ab==", END]),
    ],
    ids=["whole", "head", "tail"],
)
def test_each_line_of_a_key_gets_a_marker(place, lines):
    markers = "\n".join(["[redacted]"] * len(lines))
    assert REDACTOR.redact(place.replace("§", "\n".join(lines))) == place.replace("§", markers)


def test_a_finding_after_a_key_has_its_true_line():
    text = f"key: |\n  {BEGIN}\n  Ab{BODY}==\n  {END}\nthe password is hunter2x"
    assert REDACTOR.find(text)[-1] == Finding("password", 5, "hunter2x")
    assert REDACTOR.redact(text) == "key: |\n" + "  [redacted]\n" * 3 + "the password is [redacted]"


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_survives(text):
    assert REDACTOR.find(text) == []


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a<private>x</private>b<PRIVATE>\ny</Private >c", "abc"),
        ("a<private>x<private>y</private>z</private>b", "ab"),
        ('a< private why="x">y', "a"),
        ("a&lt;private&gt;x&lt;/private&gt;b", "ab"),
        ("a `<private>` x", "a `"),
        ("a<pri<private>x</private>vate>y", "a"),
        ("a" + "</pri" * 9 + "</private>" + "vate>" * 9, "[redacted]"),
    ],
)
def test_private_spans(text, kept):
    assert REDACTOR.redact(text) == kept


def test_a_false_match_can_be_allowed():
    text = "Title\n\nDB_PASS=hunter2x\nsecret: hunter3x"
    assert REDACTOR.find(text)[0] == Finding("assignment", 3, "hunter2x")
    assert Redactor(allowed=[fingerprint("hunter2x")]).redact(text) == text.replace("hunter3x", "[redacted]")


def test_own_patterns_leave_the_marker_alone():
    assert Redactor([r"ACME-\d+", "[a-z]{8}", "x*"]).redact("see ACME-12") == "see [redacted]"


@pytest.mark.parametrize(
    "path",
    [
        r".env",
        r"a/.env.local",
        r"C:\a\.ENV",
        r"prod.env",
        r".envrc",
        r"~/.ssh/id_ed25519",
        r"tls.key",
        r"a.pem",
        r".aws/credentials",
        r".npmrc",
        r"secrets.yaml",
        r"vault/a/b.txt",
        r"x/a.license",
    ],
)
def test_secret_files(path):
    assert Redactor(files=["vault/", "*.license"]).is_secret_file(path)


@pytest.mark.parametrize(
    "path",
    [
        ".env.example",
        "env.py",
        "id_rsa.pub",
        "secrets.py",
        ".ssh/config",
        ".env/lib/a.txt",
        "key.ts",
    ],
)
def test_other_files(path):
    assert not REDACTOR.is_secret_file(path)


PIECES = [*PLACES, *TOKENS[:3], BEGIN, END, "<private>", "</private>", "<pri", "vate>", "[redacted]", *"\"'\n =:@"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=12))
def test_redaction_is_idempotent_and_agrees_with_find(pieces):
    text = "".join(pieces).replace("§", "hunter2x")
    redacted = REDACTOR.redact(text)
    assert REDACTOR.find(redacted) == []
    assert bool(REDACTOR.find(text)) == (redacted != text)
    if "private" not in text and redacted != "[redacted]":
        assert redacted.count("\n") == text.count("\n")


@pytest.mark.parametrize("text", ['jwt.sign(claims, "§")', "creds: admin:§", "login with admin / §", "vault login §"])
def test_a_random_string_needs_no_label(text):
    assert REDACTOR.redact(text.replace("§", BODY)) == text.replace("§", "[redacted]")


@pytest.mark.parametrize(
    "text",
    [
        f"https://example.com/d/{BODY}/edit",
        f"https://example.com/watch?v={BODY}",
        f"dist/{BODY}.js",
        f"sha512-{BODY}==",
        f"ses_{BODY}",
        "Uint8ArrayToBase64Url",
        "convertUtf8ToUtf16",
    ],
)
def test_names_paths_and_addresses_are_not_random_strings(text):
    assert REDACTOR.redact(text) == text

"""Recognises by their names the files whose whole content is secret."""

import re
from collections.abc import Sequence

_SECRET = r"""(?x)(?:^|/)(?:
    \.env(?:rc)?(?:[._~-][^/]*)? | [^/]*\.env(?:\.(?:local|bak|old|dev|development|staging|prod|production))?
  | \.dev\.vars | \.flaskenv | proc/[^/]+/environ
  | [^/]*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|keytab|kdbx|ovpn|tfvars|tfvars\.json|tfstate|secrets?)
    (?:\.(?:bak|backup|old|orig)|~)?
  | id_(?:rsa|dsa|ecdsa|ed25519)[^/]* | ssh_host_[^/]*_key
  | \.ssh/(?!config$|known_hosts|authorized_keys)[^/]+ | \.gnupg/.+ | run/secrets/.+ | \.?secrets/[^/.]+(?:\.txt)?
  | [._]netrc | \.(?:npmrc|pypirc|pgpass|htpasswd|git-credentials|my\.cnf|s3cfg|boto|dockercfg|vault-token)
  | pgpass\.conf | kubeconfig | \.kube/config | \.docker/config\.json | gh/hosts\.ya?ml | etc/g?shadow
  | huggingface/token | \.?(?:codex|composer|opencode)/auth\.json | oauth_creds\.json | token\.json
  | (?:[^/]*[._-])?(?:credentials|secrets?)(?:\.(?:local|dev|staging|prod|production))?
    \.(?:json|ya?ml|toml|ini|cfg|conf|csv|txt|xml|properties)
  | \.?credentials | \.secrets
  | (?:client_secret|[^/]{0,80}service[_-]?account|[^/]{0,80}firebase-adminsdk)[^/]*\.json
)$"""
_HARMLESS = r"[._-](?:example|sample|template|tmpl|tpl|dist|schema)(?:\.\w+)?$|\.(?:pub|md|py|[cm]?[jt]s)$"
_LONGEST_PATH = 1024


def is_secret(path: str, patterns: Sequence[str] = ()) -> bool:
    """Return whether the path is that of a secret file.

    `patterns` are globs, matched against the path's last parts. One that names a folder covers all within it.
    """
    path = path[-_LONGEST_PATH:].strip().replace("\\", "/").lower()
    if re.search(_SECRET, path) and not re.search(_HARMLESS, path):
        return True
    return any(_matches(path, pattern) for pattern in patterns)


def _matches(path: str, pattern: str) -> bool:
    from fnmatch import fnmatchcase

    pattern = re.sub(r"^(?:~/|\./|\*\*/|/)+", "", pattern.replace("\\", "/").lower()).rstrip("/")
    return fnmatchcase(f"/{path}/", f"*/{pattern}/*") or fnmatchcase(f"/{path}/", f"*/{pattern.replace('**/', '')}/*")

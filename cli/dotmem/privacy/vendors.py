"""The tokens that a vendor's prefix gives away."""

# The kind; cues, of which the lower-case text must hold one for the pattern to be tried; the pattern.
TOKENS = (
    ("API key", "sk-", r"sk-[\w-]{20,}"),  # Anthropic, OpenAI and those that follow them
    ("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"gh[pousr]_\w{20,}|github_pat_\w{20,}"),
    ("GitLab token", "glpat- gldt- glrt- glptt- glcbt-", r"gl(?:pat|dt|rt|ptt|cbt)-[\w-]{16,}(?:\.[\w-]+)*"),
    ("AWS key", "akia asia", r"(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    ("Google key", "aiza ya29. gocspx- 1//0", r"AIza[\w-]{30,}|(?:ya29\.(?:\w\.)?|GOCSPX-|1//0)[\w-]{20,}"),
    ("Slack token", "xox xapp-", r"(?:xox[a-z]|xapp)-[\w-]{10,}"),
    ("Stripe key", "k_live_ k_test_ whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[\w+/=]{10,}"),
    ("npm token", "npm_", r"npm_[A-Za-z0-9]{30,}"),
    ("PyPI token", "pypi-ag", r"pypi-Ag[\w-]{20,}"),
    ("Hugging Face token", "hf_", r"hf_[A-Za-z0-9]{30,}"),
    ("Supabase key", "sbp_ sb_secret_", r"(?:sbp|sb_secret)_[\w-]{20,}"),
    ("SendGrid key", "sg.", r"SG\.[\w-]{16,}+\.[\w-]{16,}"),
    ("Twilio key", "sk", r"SK[0-9a-f]{32}\b"),
    ("Mailgun key", "key-", r"key-[0-9a-f]{32}\b"),
    ("Telegram token", ":aa", r"(?:bot)?\d{8,10}:AA[\w-]{30,}"),
    ("Vault token", "hvs. hvb.", r"hv[sb]\.[\w-]{24,}"),
    ("age key", "age-secret-key-", r"AGE-SECRET-KEY-1[A-Z0-9]{40,}"),
    ("Shopify token", "shpat_ shpss_ shpca_", r"shp(?:at|ss|ca)_[0-9a-fA-F]{32}"),
    ("API key", "gsk_ xai- pplx- r8_ ntn_ nvapi-", r"(?:gsk_|xai-|pplx-|r8_|ntn_)[A-Za-z0-9]{30,}|nvapi-[\w-]{30,}"),
    ("API key", "_v1_ dckr_pat_ lin_api_ tskey-", r"(?:do[por]_v1_|dckr_pat_|lin_api_|tskey-)[\w-]{20,}"),
    ("API key", "sntry glsa_ pmak- atatt figd_", r"(?:sntry[su]_|glsa_|PMAK-|ATATT|figd_)[\w=+/-]{30,}"),
    ("API key", "dapi dp.st. pscale_", r"dapi[0-9a-f]{32}|(?:dp\.st\.|pscale_(?:tkn|pw)_)[\w.-]{30,}"),
    ("API key", "sq0 nrak- pul- rubygems_ hrku-", r"(?:sq0(?:atp|csp)-|NRAK-|pul-|rubygems_|HRKU-)[\w-]{22,}"),
    ("API key", "xkeysib- tvly- pcsk_ phx_ fm2_", r"(?:xkeysib-|tvly-|pcsk_|phx_|fm2_)[\w+/=-]{30,}"),
    ("Mailchimp key", "-us", r"[0-9a-f]{32}-us\d\d?\b"),
    ("password hash", "$2a$ $2b$ $2y$ $argon2 $6$ $apr1$", r"\$(?:2[aby]|argon2\w{1,2}|6|apr1)\$[\w./+=,$]{28,}"),
    ("JWT", "eyj", r"eyJ[\w-]{8,2000}+(?:\.{1,2}[\w-]{2,}+){1,4}"),
)

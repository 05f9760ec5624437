"""Credentials that can be recognised with no context, from their providers' documented formats."""

import functools
import re
from collections.abc import Callable, Iterator

from replaygate.inspectors.patterns import lazy
from replaygate.inspectors.patternset import matcher
from replaygate.inspectors.secrets.spans import Secret, matches
from replaygate.inspectors.secrets.values import is_filler, reads_as_words

_B62 = "[A-Za-z0-9]"
_B64 = "[A-Za-z0-9+/]"
_URL = "[A-Za-z0-9_-]"
_HEX = "[0-9a-f]"
_UUID = f"{_HEX}{{8}}-{_HEX}{{4}}-{_HEX}{{4}}-{_HEX}{{4}}-{_HEX}{{12}}"

# Written into a made-up value that has no shape of its own, so that it is a secret wherever it goes.
STAND_IN_MARK = "r7Gq4Z"

_AWS_ID = "(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}"
_PEM_LABEL = "[ +][A-Z0-9 +]{0,20}PRIVATE[ +]KEY(?:[ +]BLOCK)? ?-{4,5}"  # A form encodes a space as +.
# A key's lines may be quoted in source code, or numbered by a file viewer.
_PEM_GAP = r"""(?:[\s"',+>#]|\d+[\t→|:])*"""
_PEM = (
    rf"-{{4,5}} ?BEGIN{_PEM_LABEL}(?:{_PEM_GAP}[A-Z][A-Za-z-]+: [^\n]{{1,80}})*"
    rf"(?:{_PEM_GAP}{_B64}{{16,}}=*)+"
    rf"(?:(?:{_PEM_GAP}[A-Za-z0-9+/=]+){{0,2}}{_PEM_GAP}-{{4,5}} ?END{_PEM_LABEL})?"
)

# A group marks the secret part, so that a webhook's host stays readable. A leading \b marks a prefix too
# common to be believed inside a word. Stand-ins are generated from each kind's first pattern.
SHAPES: dict[str, tuple[str, ...]] = {
    # Cloud and hosting
    "aws_access_key_id": ("AKIA[A-Z2-7]{16}", _AWS_ID),
    "aws_secret_key": (rf"""{_AWS_ID}[\s,:;"']{{1,8}}({_B64}{{40}})""",),
    "aws_session_token": (f"(?:IQoJb3JpZ2luX2Vj|FwoGZXIvYXdz|FQoGZXIvYXdz){_B64}{{100,}}={{0,2}}",),
    "aws_bedrock_key": (f"(?:ABSKQmVkcm9ja0FQSUtleS|bedrock-api-key-){_B64}{{80,}}={{0,2}}",),
    "google_api_key": (f"AIzaSy{_URL}{{33}}", f"AIza{_URL}{{35}}"),
    "google_oauth_secret": (f"GOCSPX-{_URL}{{28}}",),
    "google_oauth_token": (rf"ya29\.{_URL}{{60,}}", rf"ya29\.(?:c\.)?{_URL}{{30,}}", rf"\b1//0{_URL}{{40,}}"),
    "azure_storage_key": (f"AccountKey=({_B64}{{86}}==)",),
    "azure_client_secret": (r"[A-Za-z0-9_~.]{3}[78]Q~[A-Za-z0-9_~.-]{31,34}",),
    "azure_key": (f"{_B62}{{52}}JQQJ99{_B62}{{26}}",),
    "azure_sas_signature": (f"[?&;]sig=({_B64}{{43}}=)",),
    "digitalocean_token": (f"(?:dop|doo|dor)_v1_{_HEX}{{64}}",),
    "alibaba_access_key_id": (rf"\bLTAI{_B62}{{20}}",),
    "cloudflare_token": (f"(?:cfut|cfat|cfk)_{_B62}{{48}}",),
    "heroku_token": (f"HRKU-{_URL}{{60}}", f"HRKU-{_URL}{{36,}}"),
    "fly_token": (f"fo1_{_URL}{{43}}", f"fm[12][ar]?_{_B64}{{100,}}={{0,2}}"),
    "netlify_token": (f"nfp_{_B62}{{36}}",),
    "vercel_token": (f"(?:vcp|vck|vci|vca|vcr)_{_B62}{{56}}",),
    "supabase_key": (f"sbp_{_HEX}{{40}}", f"sb_secret_{_URL}{{31,}}"),
    "planetscale_token": (f"pscale_(?:tkn|pw|oauth)_{_URL}{{32,}}",),
    "databricks_token": (f"dapi{_HEX}{{32}}",),
    "vault_token": (rf"(?:hvs|hvb|hvr)\.{_URL}{{24,}}",),
    "terraform_token": (rf"{_B62}{{14}}\.atlasv1\.{_URL}{{60,}}",),
    "pulumi_token": (f"pul-{_HEX}{{40}}",),
    "doppler_token": (rf"dp\.(?:pt|st|sa|ct)\.{_B62}{{40,}}", rf"dp\.st\.[a-z0-9_-]{{2,35}}\.{_B62}{{40,}}"),
    "tailscale_key": (f"tskey-(?:auth|api|client)-{_B62}{{10,}}-{_B62}{{24,}}",),
    "grafana_token": (f"glsa_{_B62}{{32}}_{_HEX}{{8}}", f"glc_{_B64}{{32,}}={{0,2}}"),
    "sentry_token": (f"sntryu_{_HEX}{{64}}", "sntrys_[A-Za-z0-9+/=_]{60,}"),
    "new_relic_key": ("NRAK-[A-Z0-9]{27}",),
    "tencent_secret_id": (rf"\bAKID{_B62}{{32}}\b",),
    "firebase_server_key": (f"AAAA{_URL}{{7}}:APA91b{_URL}{{134}}",),
    "openshift_token": (f"sha256~{_URL}{{43}}",),
    "render_key": (rf"\brnd_{_B62}{{28}}\b",),
    "neon_key": (r"\bnapi_[a-z0-9]{64}",),
    "dynatrace_token": (r"dt0c01\.[A-Z0-9]{24}\.[A-Z0-9]{64}",),
    "onepassword_token": (f"ops_eyJ{_URL}{{200,}}",),
    "mapbox_secret_token": (rf"\bsk\.eyJ{_URL}{{40,}}\.{_URL}{{22}}",),
    "dropbox_token": (rf"\bsl\.{_URL}{{130,}}", rf"\bsl\.u\.{_URL}{{130,}}"),
    # Code hosting and work tracking
    "github_token": (f"(?:ghp|gho|ghu|ghs|ghr)_{_B62}{{36,}}", "github_pat_[A-Za-z0-9_]{60,}"),
    "gitlab_token": (
        f"(?:glpat|gldt|glrt|glptt|glcbt|glsoat|gloas|glft|glimt|glagent)-{_URL}{{20,}}",
        rf"glpat-{_URL}{{27,}}\.[0-9a-z]{{2}}\.?[0-9a-z]{{7,9}}",
        f"GR1348941{_URL}{{20,}}",
    ),
    "atlassian_token": ("(?:ATATT3|ATCTT3)[A-Za-z0-9_=-]{180,}", rf"\bATBB{_B62}{{32}}"),
    "circleci_token": (f"(?:CCIPAT|CCIPRJ)_{_B62}{{22}}_{_HEX}{{40}}",),
    "linear_key": (f"lin_(?:api|oauth)_{_B62}{{40,}}",),
    "notion_token": (f"ntn_[0-9]{{11}}{_B62}{{35}}", rf"\bsecret_{_B62}{{43}}\b"),
    "postman_key": (f"PMAK-{_HEX}{{24}}-{_HEX}{{34}}",),
    "airtable_token": (rf"pat{_B62}{{14}}\.{_HEX}{{64}}",),
    "figma_token": (f"figd_{_URL}{{40,}}",),
    "buildkite_token": (f"bkua_{_HEX}{{40}}",),
    "sonar_token": (rf"\b(?:squ|sqa|sqp)_{_HEX}{{40}}",),
    "sourcegraph_token": (f"sgp_{_HEX}{{16}}_{_HEX}{{40}}", f"sgp_(?:local_)?{_HEX}{{40}}"),
    "hubspot_token": (f"pat-(?:na1|na2|eu1)-{_UUID}",),
    # Packages
    "clojars_token": (f"CLOJARS_{_HEX}{{60}}",),
    "npm_token": (f"npm_{_B62}{{36,}}",),
    "pypi_token": (f"pypi-(?:AgEIcHlwaS5vcmc|AgENdGVzdC5weXBpLm9yZw){_URL}{{50,}}", f"pypi-Ag{_URL}{{60,}}"),
    "rubygems_key": (f"rubygems_{_HEX}{{48}}",),
    "docker_token": (f"dckr_(?:pat|oat)_{_URL}{{27,}}",),
    "nuget_key": (r"\boy2[a-z0-9]{43}",),
    "crates_token": (rf"\bcio{_B62}{{32}}\b",),
    "jfrog_token": (rf"\bAKCp{_B62}{{69}}", f"cmVmdGtuOjAx{_B62}{{52}}"),
    # Models
    "anthropic_key": (f"sk-ant-api03-{_URL}{{93}}AA", f"sk-ant-[a-z]{{2,8}}[0-9]{{2}}-{_URL}{{32,}}"),
    "openrouter_key": (f"sk-or-v1-{_HEX}{{64}}",),
    "openai_key": (
        f"sk-proj-{_URL}{{74}}T3BlbkFJ{_URL}{{74}}",
        f"sk-(?:proj|svcacct|admin|None)-{_URL}{{32,}}",
        f"sk-{_B62}{{20}}T3BlbkFJ{_B62}{{20}}",
        rf"\bsk-{_B62}{{32,}}",
    ),
    "hugging_face_token": ("hf_[A-Za-z]{34}", f"(?:hf|api_org)_{_B62}{{34,}}"),
    "groq_key": (f"gsk_{_B62}{{52}}", f"gsk_{_B62}{{48,}}"),
    "xai_key": (f"xai-{_B62}{{80}}",),
    "perplexity_key": (f"pplx-{_B62}{{48}}",),
    "replicate_token": (rf"\br8_{_B62}{{37}}",),
    "nvidia_key": (f"nvapi-{_URL}{{64}}",),
    "cerebras_key": (r"\bcsk-[a-z0-9]{48}",),
    "together_key": (f"tgp_v1_{_URL}{{43}}",),
    "pinecone_key": (f"pcsk_{_B62}{{5,7}}_{_B62}{{60,}}",),
    "langsmith_key": (f"lsv2_(?:pt|sk)_{_HEX}{{32}}_{_HEX}{{10}}",),
    "tavily_key": (f"tvly-(?:dev-|prod-|){_B62}{{32,}}",),
    "fireworks_key": (rf"\bfw_{_B62}{{22,24}}\b",),
    "elevenlabs_key": (rf"\bsk_{_HEX}{{48}}",),
    "jina_key": (f"jina_{_HEX}{{32}}{_URL}{{28}}",),
    "langfuse_key": (f"sk-lf-{_UUID}",),
    "wandb_key": ("wandb_v1_[A-Za-z0-9_]{77}",),
    # Chat
    "slack_token": (
        f"xoxb-[1-9]{{12}}-[1-9]{{12}}-{_B62}{{24}}",
        "(?:xox[abcdeoprs]|xapp)-[0-9]+-[A-Za-z0-9-]{20,}",
    ),
    "slack_webhook": (
        f"T[A-Z0-9]{{8,12}}/B[A-Z0-9]{{8,12}}/{_B62}{{24}}",
        r"hooks\.slack\.com/(?:services|workflows|triggers)/([A-Za-z0-9/]{36,})",
    ),
    "discord_token": (rf"\b[MNO][TDjz]{_B62}{{22,26}}\.{_URL}{{6}}\.{_URL}{{27,}}",),
    "discord_webhook": (f"/api/(?:v[0-9]+/)?webhooks/([0-9]{{17,20}}/{_URL}{{60,}})",),
    "teams_webhook": (r"webhook\.office\.com/webhookb2/([A-Za-z0-9@/_-]{100,})",),
    "telegram_token": (f"(?:bot)?([0-9]{{8,12}}:AA{_URL}{{33}})",),
    "twilio_key": (rf"\bSK{_HEX}{{32}}\b",),
    # Mail
    "sendgrid_key": (rf"SG\.{_URL}{{22}}\.{_URL}{{43}}",),
    "mailgun_key": (rf"(?:^|[^\w/-])(key-{_HEX}{{32}})",),
    "mailchimp_key": (rf"\b{_HEX}{{32}}-us[0-9]{{1,2}}\b",),
    "brevo_key": (f"(?:xkeysib|xsmtpsib)-{_HEX}{{64}}-{_B62}{{16}}",),
    "resend_key": (rf"\bre_{_B62}{{8}}_{_B62}{{24}}",),
    # Payments
    "stripe_key": (f"(?:sk|rk)_(?:live|test|prod)_{_B62}{{24,}}",),
    "stripe_webhook_secret": (f"whsec_{_B62}{{32,}}", f"whsec_{_B64}{{32,}}={{0,2}}"),
    "square_token": (f"sq0(?:atp|csp)-{_URL}{{22,}}", rf"\bEAAA{_URL}{{60}}\b"),
    "shopify_token": (f"(?:shpat|shpca|shppa|shpss)_{_HEX}{{32}}",),
    "braintree_token": (rf"access_token\$(?:production|sandbox)\$[a-z0-9]{{16}}\${_HEX}{{32}}",),
    "plaid_token": (f"access-(?:production|development|sandbox)-{_UUID}",),
    "paddle_key": (f"pdl_(?:live|sdbx)_apikey_[a-z0-9]{{26}}_{_B62}{{22}}_{_B62}{{3}}",),
    "flutterwave_key": (f"(?:FLWSECK|FLWSECK_TEST)-{_HEX}{{32}}-X",),
    # Formats of no one provider
    "jwt": (
        rf"(?:eyJ|eyA|ewo){_URL}{{10,}}={{0,2}}\.(?:ey|ew|e3){_URL}+={{0,2}}\.{_URL}{{16,}}",
        rf"eyJ{_URL}{{10,}}\.{_URL}*\.{_URL}{{16,}}\.{_URL}+\.{_URL}{{16,}}",
    ),
    "private_key": (
        f"-{{5}}BEGIN PRIVATE KEY-{{5}}\nMC4CAQAwBQYDK2VwBCIEI[A-P]{_B64}{{42}}\n-{{5}}END PRIVATE KEY-{{5}}",
        _PEM,
        rf"Private-Lines: [0-9]+\s+((?:{_B64}{{64}}\s+)*{_B64}{{4,}}=*)",
        "AGE-SECRET-KEY-1[A-Z0-9]{58}",
    ),
    "stand_in": (f"{STAND_IN_MARK}{_B62}{{14,}}", f"{_B62}+{STAND_IN_MARK}{_B62}{{14,}}"),
}

# Shapes and base64 have a long run of letters and digits, a shorter one with a capital, or a listed prefix.
# Counting from a run's first capital, not from each, keeps the automaton small.
SHAPE_HINT = (
    r"[A-Za-z0-9]{20}|(?:^|[^\w+/-])[a-z0-9_+/-]*[A-Z][\w+/-]{15}|[a-z0-9_+/-]{15}[A-Z]"
    r"|[0-9]Q~|pat-(?:na|eu)[12]-|sk-lf-|access-(?:production|development|sandbox)-|xox[a-s]-"
)

_RULES = [(kind, pattern) for kind, patterns in SHAPES.items() for pattern in patterns]
_BLOB = lazy("[A-Za-z0-9+/_-]{100,}")
_SELF_DELIMITING = ("private_key", "telegram_token")
_UNMISTAKABLE = lazy("gh[pousr]_|github_pat_|glpat-|xox[bp]-|AIzaSy|sk-ant-")
# A terminal colour or a backslash escape ends in a letter that is no part of the next word.
_ESCAPE_BEFORE = lazy(r"(?:\[[0-9;]*[mK]|\\x[0-9a-f]{2}|\\[abfv0])\Z")
_LOWER_CASE_RUN = lazy(r"[a-z0-9_.-]{20}")


@functools.cache
def _rules_found(flags: str) -> Callable[[bytes], list[int]]:
    """Gives the rules that may match. Counts are left out: they make the automaton slow to build and run."""
    uncounted = (re.sub(r"\{(\d+)[,\d]*\}", _any_number, pattern) for _, pattern in _RULES)
    return matcher(flags + pattern for pattern in uncounted)


def _any_number(count: re.Match[str]) -> str:
    return "*" if count[1] == "0" else "+"


def _matches(text: str, flags: str) -> Iterator[Secret]:
    for index in sorted(_rules_found(flags)(text.encode())):
        kind, pattern = _RULES[index]
        yield from (found for found in matches(kind, flags + pattern, text) if not is_filler(found.value))


def in_encoded_data(text: str, secret: Secret) -> bool:
    """True for a run of letters and digits in the middle of base64, such as an image."""
    around = text[max(secret.start - 60, 0) : secret.start] + text[secret.end : secret.end + 60]
    return secret.value.isalnum() and bool(_BLOB.fullmatch(around)) and sum(map(str.isupper, around)) > 25


def _stands_alone(text: str, secret: Secret) -> bool:
    if secret.kind in _SELF_DELIMITING:
        return True
    before = text[max(secret.start - 16, 0) : secret.start]
    if _ESCAPE_BEFORE.search(before) or _UNMISTAKABLE.match(secret.value):
        before = ""
    edges = before[-1:] + text[secret.end : secret.end + 1]
    return not (re.search("[A-Za-z0-9]", edges) or in_encoded_data(text, secret))


def shaped(text: str) -> list[Secret]:
    return [secret for secret in _matches(text, "") if _stands_alone(text, secret)]


def loosely_shaped(text: str) -> list[Secret]:
    """Also credentials that are glued to other text, or lower-cased as a host name is."""
    found = list(_matches(text, ""))
    if _LOWER_CASE_RUN.search(text):
        found += (s for s in _matches(text, "(?i)") if s.value.islower() and not reads_as_words(s.value))
    return found

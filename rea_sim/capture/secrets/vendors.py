"""Credentials whose issuers give them a form of their own, so that a leaked one can be recognised."""

import re
from typing import Final

_PREFIXES: Final = (
    *("gh[pousr]_", "github_pat_", "gl(?:pat|rt|dt|ptt|cbt|oas)-", "ATATT", "ATBB", "lin_api_", "ntn_", "figd_"),
    *("[sr]k_(?:live|test|prod)_", "whsec_", "sq0(?:atp|csp)-", "shp(?:at|ss|ca|pa)_"),
    *("xox[abeoprs]-", "xapp-", r"SG\.", "xkeysib-", "[0-9]{8,10}:AA"),
    *("AIza", r"ya29\.", "GOCSPX-", "do[opr]_v1_", r"hv[sbr]\.", "tskey-", "AGE-SECRET-KEY-", "sbp_", "sb_secret_"),
    *("npm_", "pypi-", "dckr_pat_", "rubygems_", "PMAK-", "NRAK-", "gl(?:sa|c)_", "sntry[su]_", "phx_"),
    *("sk-", "hf_", "gsk_", "r8_", "pplx-", "xai-"),
)
_WHOLE: Final = (
    "(?:AKIA|ASIA)[A-Z0-9]{16}",
    "(?:dapi|key-|SK)[0-9a-f]{32}",
    "[0-9a-f]{32}-us[0-9]{1,2}",
    r"\$(?:2[abxy]|argon2(?:id?|d)|scrypt|[156y])\$[\w$=,./+]{20,}",
    r"(?:pbkdf2|scrypt)[\w:]{0,30}\$[\w$=./+]{20,}",
)
# A run of 16 with a digit or a capital in it keeps out words that merely begin alike, such as `sk-learn-tutorial`.
_BODY: Final = r"(?=[\w.-]{0,60}?(?=[A-Za-z0-9]{0,15}[A-Z0-9])[A-Za-z0-9]{16})[\w-]++(?:\.[\w-]{8,}+)*+=*"

CREDENTIAL: Final = re.compile(
    rf"(?:(?<![A-Za-z0-9])|(?<=/bot)|(?<=\\[nrt]))((?:{'|'.join(_PREFIXES)}){_BODY}|(?:{'|'.join(_WHOLE)})(?!\w))",
    re.ASCII,
)
HOOK: Final = re.compile(
    r"(?:hooks\.slack\.com/\w+/\w+/\w+(?:/[0-9]+)?|hooks\.zapier\.com/hooks/catch/\w+)/(\w+)", re.ASCII
)

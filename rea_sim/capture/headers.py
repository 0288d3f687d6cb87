"""Which headers a record keeps."""

from typing import Final

_TRANSPORT: Final = frozenset({"content-length", "content-encoding", "transfer-encoding", "connection", "keep-alive"})
_MEANINGFUL: Final = frozenset(
    [
        "accept",
        "accept-language",
        "content-range",
        "depth",
        "destination",
        "if-match",
        "if-modified-since",
        "if-none-match",
        "if-range",
        "if-unmodified-since",
        "overwrite",
        "prefer",
        "range",
        "range-unit",
        "soapaction",
        "x-amz-target",
        "x-http-method",
        "x-http-method-override",
        "x-method-override",
    ]
)
_OF_THE_CLIENT: Final = frozenset({"accept-encoding", "host", "origin", "referer", "user-agent"})


def of_answer(headers: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if name not in _TRANSPORT}


def of_request(asked: dict[str, str], answered: dict[str, str]) -> dict[str, str]:
    """Those to which HTTP or a common convention gives a meaning, and those by which the answer says it varies."""
    varying = {name.strip().lower() for name in answered.get("vary", "").split(",")} - _OF_THE_CLIENT
    return {
        name: value
        for name, value in sorted(asked.items())
        if name in _MEANINGFUL or name in varying or name.endswith("api-version")
        if (name, value) != ("accept", "*/*")
    }

"""A tool's named arguments, and the call that they stand for."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Final

from rea_sim.dialects import forms
from rea_sim.errors import Refused
from rea_sim.model.headers import IF_MATCH
from rea_sim.model.operations import Operation
from rea_sim.model.tools import Call, Tool
from rea_sim.values.json import ABSENT, Json, Object, as_text, dumps, kind, parse, show

TEXT_LIMIT: Final = 16 * 1024
"""The most characters in a path or query argument. Servers refuse longer URLs too."""

_UNSAFE = re.compile(r"[^A-Za-z0-9_]+")
# The AgentEnv gateway makes a pydantic model of the arguments, which cannot have fields with these names.
_RESERVED = re.compile(r"model_(config|dump|validate|fields|computed|construct|copy|extra|json|param|post|rebuild)")


def _plain(name: str) -> str:
    """The name as every client takes it: ASCII letters, digits and `_`. A gateway drops one that begins with `_`."""
    return _UNSAFE.sub("_", name).lstrip("_").rstrip("" if name.endswith("_") else "_")[:52]


def _claim(name: str, place: str, taken: set[str]) -> str:
    chosen = _plain(name)
    if not chosen[:1].isalpha() or chosen in taken or _RESERVED.match(chosen):
        stem = chosen = f"{place}_{chosen}".rstrip("_")
        for number in range(2, len(taken) + 2):
            if chosen in taken:
                chosen = f"{stem}_{number}"
    taken.add(chosen)
    return chosen


def _members(records: Sequence[Operation]) -> dict[str, str] | None:
    if any(type(record.request.value) is not dict for record in records):
        return None
    names = dict.fromkeys(name for record in records for name in record.request.value)
    taken: set[str] = set()
    claimed = {name: _claim(name, "argument", taken) for name in sorted(names, key=lambda name: _plain(name) != name)}
    return {claimed[name]: name for name in names}


class Signature:
    def __init__(self, tool: Tool, records: Sequence[Operation], noise: Iterable[str] = ()) -> None:
        """`noise` names the query parameters that are taken, but not offered."""
        self.tool = tool
        self.takes_body = tool.method in ("POST", "PUT", "PATCH") or any(r.request.kind != "none" for r in records)
        types = (record.request.media_type for record in records if record.request.kind == "json")
        self.text_type = next((name for name in types if forms.is_form(name) or forms.is_lines(name)), "")
        """The media type of its recorded bodies, when they are forms or lines of JSON."""
        self.members = _members(records) if tool.procedure else None
        """The name of each argument of a procedure. None when the arguments come whole, as `body`."""
        taken = {"body"} if self.takes_body else set()
        self.path = tuple(_claim(name, "path", taken) for name in tool.parameters)
        conditional = tool.writes and any(r.status == 428 or IF_MATCH in r.request_headers for r in records)
        self.if_match = _claim("if_match", "header", taken) if conditional else None
        """The argument that stands for that header, for a write that was recorded with it."""
        self._outside_query = frozenset(taken)
        # A name that needs no change chooses first, so that `_sort` never takes `sort` from its owner.
        claimed = {n: _claim(n, "query", taken) for n in sorted(tool.query_names, key=lambda n: _plain(n) != n)}
        self.query = {claimed[name]: name for name in tool.query_names}
        """The application's name for each query argument."""
        unlisted = {spelled: name for name in noise for spelled in (_claim(name, "query", set(taken)), name)}
        spellings = unlisted | {name: name for name in tool.query_names}
        self._accepted = {spelled: name for spelled, name in spellings.items() if spelled not in taken} | self.query
        self.recorded: dict[str, dict[str, None]] = {name: {} for name in tool.query_names}
        """The values that each query parameter was recorded with, in order."""
        self.repeated: set[str] = set()
        for record in records:
            names = [name for name, _ in record.query]
            if len(set(names)) < len(names):
                self.repeated.update(name for name in names if names.count(name) > 1)
            for name, value in record.query:
                self.recorded.setdefault(name, {})[value] = None

    def bind(self, arguments: Mapping[str, Json]) -> Call:
        """The call that the arguments name. It shares the body with them."""
        if self.members is not None and ("body" in self.members or arguments.keys() != {"body"}):
            return Call(self.tool, body={self.members.get(name, name): value for name, value in arguments.items()})
        query = () if self._outside_query.issuperset(arguments) else self._query(arguments)
        values = tuple(map(self._segment, self.path, map(arguments.get, self.path))) if self.path else ()
        body = arguments.get("body") if self.takes_body else None
        tag = arguments.get(self.if_match) if self.if_match else None
        headers = {} if tag is None else {IF_MATCH: self._bounded(IF_MATCH, as_text(tag))}
        return Call(self.tool, values, query, ABSENT if body is None else self.tree(body), headers)

    def tree(self, body: Json) -> Json:
        """A body as the tool takes it. A form may come as its fields, or as text."""
        return forms.fields(body, self.text_type) if type(body) is str else body

    def carrying(self, body: Json) -> Object:
        """The arguments that pass a body."""
        if self.members is None or type(body) is not dict:
            return {} if body is ABSENT else {"body": body}
        arguments = {name: argument for argument, name in self.members.items()}
        return {arguments.get(name) or name: value for name, value in body.items()}

    def _query(self, arguments: Mapping[str, Json]) -> tuple[tuple[str, str], ...]:
        query: list[tuple[str, str]] = []
        for name, value in arguments.items():
            if name in self._accepted:
                query += self._pairs(self._accepted[name], value)
            elif name not in self._outside_query:
                raise self._invalid(f"has no argument {show(name)}")
        return tuple(query)

    def _segment(self, name: str, value: Json) -> str:
        if type(value) is str and 0 < len(value) <= TEXT_LIMIT:
            return value.replace("/", "%2F")
        if value is None:
            raise self._invalid(f"needs the argument {name}")
        if type(value) is not int and (type(value) is not str or not value):
            raise self._invalid(f"needs a non-empty string or an integer as {name}, not {show(value)}")
        return self._bounded(name, str(value)).replace("/", "%2F")

    def _pairs(self, name: str, value: Json) -> list[tuple[str, str]]:
        if value is None:
            return []
        several = kind(value) == "array" and name in self.repeated
        texts = [self._text(name, one) for one in (value if several else [value])]
        self._bounded(name, "&".join(texts))
        return [(name, text) for text in texts]

    def _text(self, name: str, value: Json) -> str:
        """A gateway parses a string that holds JSON, so an array or object is spelled back, as recorded if it was."""
        if kind(value) in ("array", "object"):
            wanted = dumps(value, sort=True)
            for text in self.recorded.get(name, ()):
                with suppress(ValueError):
                    if text[:1] in "[{" and dumps(parse(text), sort=True) == wanted:
                        return text
        return as_text(value)

    def _bounded(self, name: str, text: str) -> str:
        if len(text) > TEXT_LIMIT:
            raise Refused(f"{show(name)} is longer than {TEXT_LIMIT} characters; send less", "invalid_arguments")
        return text

    def _invalid(self, fault: str) -> Refused:
        names = [*self.path, *self.query, *filter(None, [self.if_match]), *(["body"] if self.takes_body else [])]
        return Refused(f"{self.tool.name} {fault}; it takes {', '.join(names) or 'none'}", "invalid_arguments")

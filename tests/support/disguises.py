"""A real capture, rewritten as another framework would have spelled the same application."""

import gzip
import json
import random
import re
from contextlib import suppress
from functools import cache
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from attrs import define

import rea_sim
from support.story import CORPUS, NOTHING

VERBS = {
    "GET": ("get", "view", "show"),
    "POST": ("create", "add", "make"),
    "PUT": ("replace", "put", "overwrite"),
    "PATCH": ("update", "edit", "amend"),
    "DELETE": ("delete", "remove", "discard"),
}


@define
class Exchange:
    """The parts of a HAR entry that a disguise may change. `template` is the undisguised route."""

    entry: dict
    template: str
    writes: bool
    method: str
    path: str
    query: list
    sent: object
    answer: object

    @classmethod
    def of(cls, entry, tool):
        request, url = entry["request"], urlsplit(entry["request"]["url"])
        sent, answer = _json(request.get("postData")), _json(entry["response"]["content"])
        query = parse_qsl(url.query, keep_blank_values=True)
        template, writes = (tool.template.rstrip("/"), tool.writes) if tool else ("", False)
        return cls(entry, template, writes, request["method"], url.path, query, sent, answer)

    @property
    def succeeded(self):
        return 200 <= self.entry["response"]["status"] < 300

    def to_entry(self):
        request, response = {**self.entry["request"], "method": self.method}, dict(self.entry["response"])
        request["url"] = urlsplit(request["url"])._replace(path=self.path, query=urlencode(self.query)).geturl()
        request.pop("queryString", None)
        if self.sent is not NOTHING:
            request["postData"] = {**request["postData"], "text": json.dumps(self.sent)}
        if self.answer is not NOTHING:
            response["content"] = {"mimeType": "application/json", "text": json.dumps(self.answer)}
        return {**self.entry, "request": request, "response": response}


def _json(holder):
    with suppress(TypeError, KeyError, ValueError):
        return json.loads(holder["text"])
    return NOTHING


def word(seed, meaning):
    """A pronounceable word that no vocabulary holds."""
    draw = random.Random(f"{seed} {meaning}")
    return "".join(draw.choice("bdfgklmnprtvz") + draw.choice("aeiou") for _ in range(4))


def deeper_envelopes(exchanges, seed):
    for each in exchanges:
        if each.succeeded and each.answer is not NOTHING:
            each.answer = {word(seed, "flag"): True, word(seed, "outer"): {word(seed, "inner"): each.answer}}
    return exchanges


def renamed_members(exchanges, seed):
    """A name is changed wherever a query mentions it too. Names that are also data stay, as the keys of maps do."""
    objects = [found for each in exchanges for body in (each.sent, each.answer) for found in _objects(body)]
    texts = {value for found in objects for value in found.values() if type(value) is str}
    names = {name: word(seed, name) for found in objects for name in found if name not in texts}

    def renamed(value):
        if type(value) is dict:
            return {names.get(name, name): renamed(member) for name, member in value.items()}
        return list(map(renamed, value)) if type(value) is list else value

    def respelled(text):
        return re.sub(r"\w+", lambda found: names.get(found[0], found[0]), text)

    for each in exchanges:
        each.sent, each.answer = renamed(each.sent), renamed(each.answer)
        each.query = [(respelled(name), respelled(value)) for name, value in each.query]
    return exchanges


def _objects(value):
    if type(value) is dict:
        yield value
    for member in value.values() if type(value) is dict else value if type(value) is list else ():
        yield from _objects(member)


def nested_fields(exchanges, seed):
    """An entity keeps its id, and holds all else in one member, as JSON:API has it. Writes send that member."""
    home, kind = word(seed, "home"), {word(seed, "kind"): "record"}

    def nested(value):
        if type(value) is dict and "id" in value:
            return {"id": value["id"], **kind, home: {name: value[name] for name in value if name != "id"}}
        if type(value) is dict:
            return {name: nested(member) for name, member in value.items()}
        return list(map(nested, value)) if type(value) is list else value

    for each in exchanges:
        each.answer = nested(each.answer) if each.succeeded else each.answer
        if each.writes and type(each.sent) is dict:
            each.sent = {word(seed, "body"): {**kind, home: each.sent}}
    return exchanges


def verbs_in_paths(exchanges, seed):
    """Every write is a POST, and every path ends in what the call does."""
    for each in exchanges:
        verb = random.Random(f"{seed} {each.method}").choice(VERBS[each.method])
        each.path, each.method = f"{each.path.rstrip('/')}/{verb}", "GET" if each.method == "GET" else "POST"
    return exchanges


def keys_in_the_query(exchanges, seed):
    for each in exchanges:
        if each.template.endswith("}"):
            collection, _, key = each.path.rstrip("/").rpartition("/")
            each.path = f"{collection}/{word(seed, 'item')}"
            each.query = [(word(seed, "key"), unquote(key)), *each.query]
    return exchanges


def lists_as_maps(exchanges, seed):
    reads = [each for each in exchanges if each.method == "GET" and not each.template.endswith("}")]
    members = {(each.template, name) for each in reads for name, rows in _arrays(each.answer) if rows}
    for each in reads:
        for name, rows in _arrays(each.answer):
            if (each.template, name) in members:
                keyed = {str(row["id"]): row for row in rows}
                each.answer = keyed if name is None else {**each.answer, name: keyed}
    return exchanges


def _arrays(answer):
    """The arrays of objects with ids: the answer itself, or its members."""
    for name, rows in answer.items() if type(answer) is dict and "id" not in answer else [(None, answer)]:
        if type(rows) is list and all(type(row) is dict and "id" in row for row in rows):
            yield name, rows


def no_initial_reads(exchanges, seed):
    return exchanges[next(index for index, each in enumerate(exchanges) if each.writes) :]


DISGUISES = (
    deeper_envelopes,
    renamed_members,
    nested_fields,
    verbs_in_paths,
    keys_in_the_query,
    lists_as_maps,
    no_initial_reads,
)


def served_ordinals(environment):
    """For each served write tool, the ordinals of its calls."""
    tools = environment.model.tools
    return {name: tools[name].ordinals for name, verdict in environment.study.verdicts.items() if verdict.served}


@cache
def _undisguised(application):
    path = CORPUS / application / "capture.har.gz"
    environment = rea_sim.load(path)
    tools = {n: tool for tool in environment.model.tools.values() for n in tool.ordinals}
    return json.loads(gzip.decompress(path.read_bytes()))["log"]["entries"], tools, served_ordinals(environment)


def kept_writes(application, disguise, seed, path):
    """For each write that the plain capture serves, whether the disguised one, written to `path`, serves it too."""
    entries, tools, served = _undisguised(application)
    exchanges = disguise([Exchange.of(entry, tools.get(n)) for n, entry in enumerate(entries)], seed)
    path.write_text(json.dumps({"log": {"version": "1.2", "entries": [each.to_entry() for each in exchanges]}}))
    left_out = len(entries) - len(exchanges)
    still = {n + left_out for ordinals in served_ordinals(rea_sim.load(path)).values() for n in ordinals}
    return {name: not still.isdisjoint(ordinals) for name, ordinals in served.items()}

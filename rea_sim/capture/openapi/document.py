"""Reading OpenAPI 2.0, 3.0 and 3.1. Only references within the file are followed, and nothing is fetched."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Final

import yaml
from referencing import Registry, Specification
from referencing.exceptions import Unresolvable

from rea_sim.capture.sources import encoding_of
from rea_sim.errors import ReaSimError
from rea_sim.model.declarations import Declaration, DeclaredMember
from rea_sim.values.json import ABSENT, Json, Object, inadmissible, parse
from rea_sim.values.text import printable

_METHODS: Final = ("get", "put", "post", "delete", "options", "head", "patch", "trace")
_DEEPEST: Final = 8
"""References and compositions are followed this far, which also ends a circular one."""
_BY_TYPE: Final[dict[str, tuple[Json, ...]]] = {"boolean": (True, False), "integer": (2,), "number": (2,)}


class OpenApiError(ReaSimError):
    """An OpenAPI document cannot be used."""


class Document:
    def __init__(self, path: Path) -> None:
        self._root = _read(path)
        self._resolver = Registry().with_resource("", Specification.OPAQUE.create_resource(self._root)).resolver()
        self.unresolved: dict[str, None] = {}
        """The references that lead out of the file, or nowhere."""

    def routes(self) -> Iterator[tuple[str, str]]:
        for template, item in self._root["paths"].items():
            if str(template).startswith("/"):
                yield from ((method.upper(), template) for method in _METHODS if method in self._object(item))

    def declaration(self, method: str, template: str) -> Declaration:
        item = self._object(self._root["paths"][template])
        operation = self._object(item[method.lower()])
        parameters = [*map(self._object, (*_array(item.get("parameters")), *_array(operation.get("parameters"))))]
        in_query = (each for each in parameters if each.get("in") == "query" and type(each.get("name")) is str)
        summary = str(operation.get("summary") or operation.get("description") or "").strip()
        return Declaration(
            method,
            template,
            tuple(self._members(self._body(operation, parameters))),
            tuple(self._member(each["name"], each | self._schema(each.get("schema")), False) for each in in_query),
            str(operation.get("operationId") or ""),
            " ".join(re.split(r"\n\s*\n", summary)[0].split())[:300],
        )

    def _body(self, operation: Object, parameters: list[Object]) -> Object:
        media = self._object(self._object(operation.get("requestBody")).get("content"))
        holders = [each for each in parameters if each.get("in") == "body"]
        holders += [self._object(media[name]) for name in sorted(media, key=lambda name: "json" not in name)]
        fields = {each.get("name"): each for each in parameters if each.get("in") == "formData"}
        form = {"properties": fields, "required": [name for name, each in fields.items() if each.get("required")]}
        return self._schema(holders[0].get("schema")) if holders else form

    def _members(self, body: Object, nested: bool = False) -> Iterator[DeclaredMember]:
        """A body whose one object wraps the members declares those too."""
        schemas = {str(name): self._schema(each) for name, each in self._object(body.get("properties")).items()}
        for name, schema in schemas.items():
            if not schema.get("readOnly"):
                yield self._member(name, schema, name in _array(body.get("required")))
        wrappers = [schema for schema in schemas.values() if schema.get("properties")]
        if len(wrappers) == 1 and len(schemas) <= 2 and not nested:
            yield from self._members(wrappers[0], nested=True)

    def _member(self, name: str, schema: Object, required: bool) -> DeclaredMember:
        enum, default = _values(schema.get("enum", [schema.get("const", ABSENT)])), schema.get("default", ABSENT)
        by_type = (value for each in _types(schema) for value in _BY_TYPE.get(each, ()))
        samples = _values([schema.get("example", ABSENT), *_array(schema.get("examples")), *(enum or by_type)])
        return DeclaredMember(name, required, _values([default]), enum, samples)

    def _schema(self, value: Json, depth: int = 0) -> Object:
        """With its `allOf` merged into it, and an alternative taken where the only other one is null."""
        schema = self._object(value)
        others = [each for each in _array(schema.get("anyOf") or schema.get("oneOf")) if _types(each) != ["null"]]
        for part in (*_array(schema.get("allOf")), *(others if len(others) == 1 else ())) if depth < _DEEPEST else ():
            inner = self._schema(part, depth + 1)
            properties = self._object(inner.get("properties")) | self._object(schema.get("properties"))
            required = [*_array(inner.get("required")), *_array(schema.get("required"))]
            schema = inner | schema | {"properties": properties, "required": required}
        return schema

    def _object(self, value: Json) -> Object:
        for _ in range(_DEEPEST):
            if type(value) is not dict or type(reference := value.get("$ref")) is not str:
                break
            try:
                beside = {name: member for name, member in value.items() if name != "$ref"}
                found = self._resolver.lookup(reference).contents
                value = found | beside if type(found) is dict else beside
            except (Unresolvable, ValueError, TypeError):
                self.unresolved[reference] = None
                return {}
        return value if type(value) is dict else {}


def _array(value: Json) -> list[Json]:
    return value if type(value) is list else []


def _types(schema: Json) -> list[str]:
    found = schema.get("type") if type(schema) is dict else None
    return [found] if type(found) is str else [each for each in _array(found) if type(each) is str]


def _values(values: Json) -> tuple[Json, ...]:
    """YAML can hold what JSON cannot, such as a date."""
    return tuple(value for value in _array(values) if value is not ABSENT and not inadmissible(value))


def _read(path: Path) -> Object:
    try:
        data = path.read_bytes()
        text = data.decode(encoding_of(data))
        root = parse(text) if text.lstrip()[:1] == "{" else yaml.safe_load(text)
    except OSError as error:
        raise OpenApiError(f"cannot read {path}: {error.strerror}; name an OpenAPI file in JSON or YAML") from None
    except UnicodeDecodeError:
        raise OpenApiError(f"{path} is not UTF-8; save it as UTF-8") from None
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        raise OpenApiError(printable(f"{path} is not JSON or YAML: {' '.join(str(error).split())}; mend it")) from None
    version = str(root.get("openapi") or root.get("swagger")) if type(root) is dict else ""
    if version[:1] not in ("2", "3") or type(root.get("paths")) is not dict:
        raise OpenApiError(f"{path} is not an OpenAPI 2 or 3 document with paths; name the application's own")
    found: Object = root
    return found

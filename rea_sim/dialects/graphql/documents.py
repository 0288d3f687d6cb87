"""Documents, reduced to their root fields: no fragment, variable or directive is left."""

from collections.abc import Iterator, Set
from functools import lru_cache
from typing import Any, Final, NamedTuple

import graphql
from attrs import evolve
from graphql import DocumentNode, FieldNode, FragmentDefinitionNode, FragmentSpreadNode, SelectionSetNode, Undefined

from rea_sim.errors import Refused
from rea_sim.model.procedures import Invocation, Verb
from rea_sim.model.selections import Field
from rea_sim.values import words
from rea_sim.values.json import ABSENT, Json, Object, dumps, inadmissible, show
from rea_sim.values.pointers import replace_at

MAX_CHARACTERS: Final = 256 * 1024
MAX_TOKENS: Final = 20_000
MAX_FIELDS: Final = 10_000
"""With every fragment spread."""
MAX_DEPTH: Final = 32
_MARK: Final = "clientMutationId"
_PAGING: Final = words.PAGING_NAMES | words.SORT_NAMES | words.CURSOR_NAMES


class Malformed(Refused):
    """No GraphQL server would run this request."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "invalid_arguments")


class Root(NamedTuple):
    path: tuple[str, ...]
    """Where its result stands in the answer's `data`."""
    invocation: Invocation
    echoes: Object
    """By alias: what a mutation's payload only gives back to its caller."""

    @property
    def describes_schema(self) -> bool:
        return self.invocation.name.rpartition(".")[2].startswith("__")

    def echoing(self, result: Json) -> Json:
        if self.echoes and type(result) is dict:
            result |= self.echoes  # In place, since the result's assumed values are found by its identity.
        return result


def roots(text: str, name: str | None, variables: Object, namespaces: Set[str]) -> list[Root]:
    """The root fields of the operation that a request names, in order. Raises Refused.

    A namespace is a field that only groups others. Those count as root fields, with names such as `pages.create`.
    """
    document = _parsed(text)
    if (operation := graphql.get_operation_ast(document, name)) is None:
        raise Malformed(f"the document has no operation {show(name)}" if name else "name the operation to run")
    if operation.operation is graphql.OperationType.SUBSCRIPTION:
        raise Refused("subscriptions are not simulated; poll with a query")
    defaults = {
        definition.variable.name.value: graphql.value_from_ast_untyped(definition.default_value)
        for definition in operation.variable_definitions or ()
        if definition.default_value
    }
    verb = Verb.MUTATION if operation.operation is graphql.OperationType.MUTATION else Verb.QUERY
    return list(_Expansion(document, defaults | variables, verb, namespaces).roots([operation.selection_set]))


@lru_cache(maxsize=256)
def _parsed(text: str) -> DocumentNode:
    if len(text) > MAX_CHARACTERS:
        raise _too_large(f"is longer than {MAX_CHARACTERS:,} characters")
    try:
        return graphql.parse(text, no_location=True, max_tokens=MAX_TOKENS)
    except graphql.GraphQLError as error:
        if "too deeply" in error.message:
            raise _too_large(f"nests deeper than {MAX_DEPTH} levels") from None
        if f"{MAX_TOKENS} tokens" in error.message:
            raise _too_large(f"has more than {MAX_TOKENS:,} tokens") from None
        raise Malformed(error.message) from None


def _too_large(fault: str) -> Refused:
    return Refused(f"the document {fault}; ask for less at once", "resource_constraint")


class _Expansion:
    def __init__(self, document: DocumentNode, variables: Object, verb: Verb, namespaces: Set[str]) -> None:
        self._fragments = {d.name.value: d for d in document.definitions if isinstance(d, FragmentDefinitionNode)}
        self._variables, self._verb, self._namespaces = variables, verb, namespaces
        self._budget = MAX_FIELDS

    def roots(self, sets: list[SelectionSetNode], path: tuple[str, ...] = (), prefix: str = "") -> Iterator[Root]:
        """A root field that is asked for twice under one name runs once."""
        found: dict[str, list[FieldNode]] = {}
        for node, _ in (pair for selections in sets for pair in self._nodes(selections, (), ())):
            found.setdefault((node.alias or node.name).value, []).append(node)
        for alias, nodes in found.items():
            name, inner = prefix + nodes[0].name.value, [node.selection_set for node in nodes if node.selection_set]
            if name in self._namespaces and inner and not nodes[0].arguments:
                yield from self.roots(inner, (*path, alias), f"{name}.")
            else:
                yield _root((*path, alias), self._invocation(name, nodes[0], inner))

    def _invocation(self, name: str, node: FieldNode, sets: list[SelectionSetNode]) -> Invocation:
        selection = tuple(field for selections in sets for field in self._fields(selections, 1)) if sets else None
        arguments = self._arguments(node)
        if fault := inadmissible(arguments):
            raise Malformed(f"an argument of {name} {fault[1]}")
        return Invocation(self._verb, name, _given(arguments) if self._verb is Verb.QUERY else arguments, selection)

    def _fields(self, selections: SelectionSetNode, depth: int) -> Iterator[Field]:
        if depth > MAX_DEPTH:
            raise _too_large(f"nests deeper than {MAX_DEPTH} levels")
        for node, conditions in self._nodes(selections, (), ()):
            fields = tuple(self._fields(node.selection_set, depth + 1)) if node.selection_set else None
            name, arguments = node.name.value, _given(self._arguments(node))
            alias = (node.alias or node.name).value
            yield Field(_key(name, arguments), alias, fields, conditions, _key(name, _unpaged(arguments)))

    def _nodes(
        self, selections: SelectionSetNode, conditions: tuple[str, ...], spreading: tuple[str, ...]
    ) -> Iterator[tuple[FieldNode, tuple[str, ...]]]:
        node: Any
        for node in selections.selections:
            self._budget -= 1
            if self._budget < 0 or len(spreading) > MAX_DEPTH:
                raise _too_large(f"has more than {MAX_FIELDS:,} fields once its fragments are spread")
            if not self._is_included(node):
                continue
            if isinstance(node, FieldNode):
                yield node, conditions
                continue
            name = node.name.value if isinstance(node, FragmentSpreadNode) else ""
            if name and (name in spreading or name not in self._fragments):
                raise Malformed(f"the fragment {name} {'spreads itself' if name in spreading else 'is not defined'}")
            fragment = self._fragments[name] if name else node
            on = (fragment.type_condition.name.value,) if fragment.type_condition else ()
            yield from self._nodes(fragment.selection_set, (*conditions, *on), (*spreading, name))

    def _is_included(self, node: Any) -> bool:
        asked = {directive.name.value: self._arguments(directive).get("if") for directive in node.directives or ()}
        return not asked.get("skip") and bool(asked.get("include", True))

    def _arguments(self, node: Any) -> Object:
        named = {a.name.value: graphql.value_from_ast_untyped(a.value, self._variables) for a in node.arguments or ()}
        arguments: Object = _defined(named)
        return arguments


def _root(path: tuple[str, ...], invocation: Invocation) -> Root:
    """Relay lets a caller mark a mutation, and find that mark in its payload. The application does nothing with it."""
    arguments, selection = invocation.arguments, invocation.selection
    if invocation.verb is not Verb.MUTATION or selection is None or type(arguments.get("input")) is not dict:
        return Root(path, invocation, {})
    mark = arguments["input"].get(_MARK)
    unmarked = tuple(field for field in selection if field.key != _MARK)
    plain = evolve(invocation, arguments=replace_at(arguments, ("input", _MARK), ABSENT), selection=unmarked)
    return Root(path, plain, {field.alias: mark for field in selection if field.key == _MARK})


def _defined(value: Json) -> Json:
    """A variable that was not given leaves its member out."""
    if type(value) is dict:
        return {name: _defined(member) for name, member in value.items() if member is not Undefined}
    if type(value) is list:
        return [None if element is Undefined else _defined(element) for element in value]
    return value


def _given(arguments: Object) -> Object:
    """To a read, a null argument says what no argument does."""
    return {name: value for name, value in arguments.items() if value is not None}


def _unpaged(arguments: Object) -> Object:
    kept = {name: value for name, value in arguments.items() if words.squashed(name) not in _PAGING}
    return {name: value for name, value in kept.items() if type(value) is not dict or value.keys() - _PAGING}


def _key(name: str, arguments: Object) -> str:
    spelled = ",".join(f"{n}:{dumps(_lone(arguments[n]), sort=True).decode()}" for n in sorted(arguments))
    return f"{name}({spelled})" if spelled else name


def _lone(value: Json) -> Json:
    """GraphQL takes a lone value for a list of one."""
    return value[0] if type(value) is list and len(value) == 1 else value

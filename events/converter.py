"""The one converter, from stored JSON to attrs classes. It coerces nothing, and names the place of the first fault."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar, get_origin

import attrs

from rea_sim.values.json import Json, Object, kind, show
from rea_sim.values.knowledge import restored
from rea_sim.values.pointers import Pointer

if TYPE_CHECKING:
    from cattrs import Converter

Form = TypeVar("Form")
Hook = Callable[[Json, Any], Any]

_KINDS: dict[Any, str] = {str: "string", int: "number", bool: "boolean", dict: "object", list: "array"}


class Malformed(ValueError):
    def __init__(self, fault: str, pointer: Pointer = (), wanted: str | None = None) -> None:
        """`wanted` is the JSON type of what is missing or of another type. `fault` continues a sentence about it."""
        self.fault, self.pointer, self.wanted = fault, pointer, wanted
        name = next((step for step in reversed(pointer) if type(step) is str), "")
        super().__init__(f"no {wanted} named {name!r}" if wanted else f"{name} {fault}".strip())


class Closed:
    """A form that people write, so that a member which it lacks is a mistake. Others may gain members in time."""

    __slots__ = ()


def decode(written: Json, form: type[Form]) -> Form:
    """A member named `unknown` in the form puts the unknown values that it lists back in their places."""
    try:
        return _converter().structure(written, form)
    except (ExceptionGroup, Malformed) as error:
        raise _first(error, ()) from None


def decode_tagged(written: Json, tag: str, forms: Mapping[str, type[Form]]) -> Form:
    if kind(written) != "object" or kind(written.get(tag)) != "string":
        raise Malformed("must be a JSON string", (tag,), "string")
    if written[tag] not in forms:
        raise Malformed(f"unknown {tag} {show(written[tag])}")
    return decode(written, forms[written[tag]])


@cache
def _converter() -> "Converter":
    """Made on first use: most runs decode nothing, and cattrs is slow to import."""
    from cattrs import Converter
    from cattrs.cols import list_structure_factory
    from cattrs.gen import make_dict_structure_fn

    converter = Converter()
    for scalar in str, int, bool:
        converter.register_structure_hook(scalar, _checked)
    converter.register_structure_hook_func(lambda form: form == Object, _checked)
    converter.register_structure_hook_factory(
        lambda form: _container(form) is list, lambda form: _guarded(list_structure_factory(form, converter))
    )
    mapping = converter.gen_structure_mapping
    converter.register_structure_hook_factory(
        lambda form: _container(form) is dict and form != Object, lambda form: _guarded(mapping(form))
    )
    converter.register_structure_hook_factory(
        attrs.has,
        lambda form: _guarded(
            make_dict_structure_fn(form, converter, _cattrs_forbid_extra_keys=issubclass(form, Closed)),
            restoring="unknown" in attrs.fields_dict(form),
        ),
    )
    return converter


def _container(form: Any) -> Any:
    return get_origin(form) or form


def _stored_as(form: Any) -> Any:
    return dict if attrs.has(form) else _container(form)


def _wanted(form: Any) -> str:
    return _KINDS.get(_stored_as(form), "value")


def _checked(value: Json, form: Any) -> Json:
    if type(value) is not _stored_as(form):
        wanted = _wanted(form)
        raise Malformed("must be an integer" if form is int else f"must be a JSON {wanted}", (), wanted)
    return value


def _guarded(hook: Hook, restoring: bool = False) -> Hook:
    def structure(value: Json, form: Any) -> Any:
        _checked(value, form)
        try:
            value = restored(value) if restoring else value
        except ValueError as error:
            raise Malformed(str(error), ("unknown",)) from None
        return hook(value, form)

    return structure


def _first(error: Any, at: Pointer, form: Any = None) -> Malformed:
    from cattrs.errors import ForbiddenExtraKeysError, IterableValidationError

    if isinstance(error, Malformed):
        return Malformed(error.fault, (*at, *error.pointer), error.wanted)
    if isinstance(error, KeyError):
        return Malformed("is missing; add it", at, _wanted(form))
    if isinstance(error, ForbiddenExtraKeysError):
        known = ", ".join(attrs.fields_dict(error.cl))
        return Malformed(f"is unknown; use only {known}", (*at, min(map(str, error.extra_fields))))
    if not isinstance(error, ExceptionGroup):
        return Malformed(str(error), at)
    placed, others = error.group_exceptions()  # type: ignore[attr-defined]
    missing = [pair for pair in placed if isinstance(pair[0], KeyError)]
    if others and not missing:
        return _first(others[0], at)
    inner, note = (missing or placed)[0]
    return _first(inner, (*at, note.index if isinstance(error, IterableValidationError) else note.name), note.type)

"""Attributes that a frozen class works out once, so that no call has to."""

from collections.abc import Callable
from typing import Any

from attrs import Factory, field


def derived(compute: Callable[[Any], object]) -> Any:
    """`cached_property` would do, but on a slotted class it slows the lookup of every other attribute."""
    return field(default=Factory(compute, takes_self=True), init=False, eq=False, repr=False)

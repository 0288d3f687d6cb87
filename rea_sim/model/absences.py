"""What may exist though the state does not hold it, and so must not be answered as missing."""

from attrs import Factory, frozen

from rea_sim.model.state import Key
from rea_sim.values import paths, tokens


@frozen(eq=False)
class Unread:
    """Of one type."""

    shown: frozenset[tuple[str, str]] = frozenset()
    """The collections and ids of the entities that the capture shows to exist, and that the state cannot start with."""
    settled: frozenset[tuple[str, str]] = frozenset()
    """Those of the entities that the state starts with, that the capture made, or that it found missing."""
    whole: frozenset[str] = frozenset()
    """The collections that the capture listed in full. The type's template stands for all of them."""
    parents: frozenset[str] | None = None
    """The ids of the initial parents of its collections. Under any other parent, the state holds all that there is."""
    ceiling: int | None = None
    """No entity had an integer id from this one up."""
    is_implicit: bool = False
    """Every parent has one, though no call makes it."""
    refusals: dict[tuple[str, str, str], int] = Factory(dict)
    """By tool, collection and id: the recording in which the application would not say."""

    def may_exist(self, key: Key) -> bool:
        type, collection, id = key
        if (collection, id) in self.shown or self.is_implicit:
            return True
        if (collection, id) in self.settled or collection in self.whole or type in self.whole:
            return False
        values = paths.values_in(type, collection)
        if values and self.parents is not None and paths.decoded(values[-1]) not in self.parents:
            return False
        if tokens.is_digits(id):
            return self.ceiling is None or (len(id) < 20 and int(id) < self.ceiling)
        # Nobody comes upon a random id by chance.
        return not (tokens.is_uuid(id) or tokens.is_opaque(id))

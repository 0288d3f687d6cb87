"""Subjects: what a read checks, and what a write touches or puts in doubt."""

from typing import NamedTuple, TypeAlias

from rea_sim.model.state import path_of


class CollectionAt(NamedTuple):
    type: str
    path: str


class EntityAt(NamedTuple):
    """It equals the entity's key."""

    type: str
    collection: str
    id: str

    @property
    def path(self) -> str:
        return path_of(self)

    @property
    def within(self) -> CollectionAt:
        return CollectionAt(self.type, self.collection)


class DocumentAt(NamedTuple):
    path: str


class Subtree(NamedTuple):
    """Every collection under a path."""

    segments: tuple[str, ...]
    path: str


Held: TypeAlias = EntityAt | DocumentAt
Subject: TypeAlias = EntityAt | CollectionAt | DocumentAt
Scope: TypeAlias = Subject | Subtree

"""The types that were found, and the references between them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from rea_sim.episodes.nouns import name_of
from rea_sim.inspect.names import counted, plain
from rea_sim.model.links import Link
from rea_sim.study import Study
from rea_sim.values.json import Object
from rea_sim.values.pointers import spell
from rea_sim.values.text import printable


def types(study: Study) -> list[Object]:
    """Each comes after the type that holds it. `refers` names the others by their places in this list."""
    model, links = study.model, defaultdict(list)
    for link in study.repertoire.links:
        links[link.child].append(link)
    depths = dict(_nested(study))
    numbers = {template: number for number, template in enumerate(depths)}
    sizes, names = Counter(entity.type for entity in study.initial.entities), Counter(map(name_of, depths))
    return [
        {
            "name": printable(name_of(template) if names[name_of(template)] == 1 else template),
            "template": printable(template),
            "depth": depth,
            "size": sizes[template],
            "facts": printable(
                f"{counted(sizes[template], 'entity', 'entities')}, by {model.types[template].id_field}"
            ),
            "refers": [(numbers[link.parent], _through(link)) for link in links[template] if link.parent in numbers],
            "writes": [tool for tool, written in study.repertoire.types.items() if written == template],
        }
        for template, depth in depths.items()
    ]


def _nested(study: Study) -> Iterator[tuple[str, int]]:
    """Each type, and how many others its path lies under."""
    holders = {link.child: link.parent for link in study.repertoire.links if not link.pointer}
    under: dict[str | None, list[str]] = defaultdict(list)
    for template in _related_together(study):
        under[holders[template] if holders.get(template) in study.model.types else None].append(template)

    def below(holder: str | None, depth: int) -> Iterator[tuple[str, int]]:
        for template in under[holder]:
            yield template, depth
            yield from below(template, depth + 1)

    return below(None, 0)


def _related_together(study: Study) -> list[str]:
    """The types in an order that keeps arrows short: after each come those that it is linked with."""
    neighbours: dict[str, set[str]] = {template: set() for template in study.model.types}
    for link in study.repertoire.links:
        if link.child in neighbours and link.parent in neighbours:
            neighbours[link.child].add(link.parent)
            neighbours[link.parent].add(link.child)

    def least_linked_last(templates: Iterable[str]) -> list[str]:
        return sorted(templates, key=lambda name: (not neighbours[name], len(neighbours[name]), name), reverse=True)

    found, waiting = dict[str, None](), least_linked_last(neighbours)
    while waiting:
        if (template := waiting.pop()) not in found:
            found[template] = None
            waiting += least_linked_last(neighbours[template])
    return list(found)


def _through(link: Link) -> str:
    return printable(plain(spell(link.pointer))[1:]) if link.field else "its path"

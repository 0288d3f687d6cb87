"""The places in other entities that a filter may read, as `?tag=Music` reads the title of each tag that is held."""

from rea_sim.learn.observe.survey import Survey
from rea_sim.learn.relations import copies, links
from rea_sim.model.places import Place, Referent
from rea_sim.values import words


def referred_places(survey: Survey, type: str) -> list[Place]:
    """The labels of what a type refers to, where its own copies lack them and the capture listed all there are."""
    held = links.versions(survey, type)
    shown = {each.link: each.outline for each in copies.embeddings(survey, type, held)}
    return [
        (*link.pointer, Referent(link.parent, link.field), name)
        for link in dict.fromkeys([*shown, *links.key_links(survey, type, held)])
        if (link.parent, ()) in survey.whole.extents[link.parent]
        for name in sorted(survey.fields[link.parent] - {link.field, *shown.get(link, ())})
        if name.lower() in words.UNIQUE_NAMES | words.TITLE_NAMES
    ]

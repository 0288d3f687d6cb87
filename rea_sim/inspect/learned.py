"""Everything that was learned from a capture, as one JSON object."""

from itertools import starmap
from typing import TYPE_CHECKING, Final

from rea_sim.inspect.handlers import handler_document
from rea_sim.inspect.names import plain
from rea_sim.inspect.views import view_document
from rea_sim.inspect.writes import write_document
from rea_sim.model.invariants import Computed, Invariant
from rea_sim.model.model import Model
from rea_sim.model.tools import Tool
from rea_sim.projections.model import standings_of, verdicts_of
from rea_sim.values.clocks import ClockFormat
from rea_sim.values.json import Object, clone

if TYPE_CHECKING:
    from rea_sim.episodes.environment import Environment

VERSION: Final = 1


def overview(environment: "Environment") -> Object:
    """What `rea-sim state --json` prints. It shares nothing with the environment."""
    copied: Object = clone(shared_overview(environment))
    return copied


def shared_overview(environment: "Environment") -> Object:
    """It shares values with the environment: write it out or clone it."""
    capture, study, model = environment.capture, environment.study, environment.model
    verdicts, handlers = verdicts_of(study.log), [*starmap(handler_document, standings_of(study.log).items())]
    return {
        "version": VERSION,
        "state_evidence_id": model.evidence_id,
        "origin": model.origin,
        "records": len(capture.timeline),
        "skipped": dict(sorted(capture.timeline.skipped().items())),
        "replaced_secrets": list(capture.replaced),
        "warnings": list(capture.warnings),
        "write_clock": None if model.write_clock is None else ClockFormat().write(model.write_clock),
        "tools": [_tool(tool) for tool in model.tools.values()],
        "views": [view_document(view, model) for view in model.views.values()],
        "writes": [write_document(found, verdicts.variants(name), model) for name, found in study.verdicts.items()],
        "types": study.initial.types,
        "invariants": invariants(model),
        "entities": [entity.document() for entity in study.initial.entities],
        "documents": [{"path": path, "value": value} for path, value in study.initial.documents.items()],
        **({"handlers": handlers} if handlers else {}),
    }


def _tool(tool: Tool) -> Object:
    return {
        "name": tool.name,
        "method": tool.method,
        "path_template": tool.path_template,
        "query_names": list(tool.query_names),
        "statuses": list(tool.statuses),
        "writes": tool.writes,
        "record_ordinals": list(tool.ordinals),
    }


def invariants(model: Model) -> list[Object]:
    """What every write keeps true: `type` holds the field, and a change in `follows` moves it."""
    found: list[tuple[str, str, Computed | Invariant]] = []
    found += [(type.template, type.template, each) for type in model.types.values() for each in type.computed]
    found += [(each.keeps[0], watched, each) for watched, kept in model.invariants.items() for each in kept]
    return [
        {
            "type": type,
            "follows": watched,
            "description": plain(each.describe()),
            "record_ordinals": list(getattr(each, "ordinals", ())),
        }
        for type, watched, each in found
    ]

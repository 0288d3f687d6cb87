"""What to record next, so that a withheld write is served."""

from rea_sim.learn.observe.survey import Survey
from rea_sim.model.tools import Tool
from rea_sim.projections.verdicts import Verdict
from rea_sim.values import paths


def _reads(survey: Survey, tool: Tool) -> tuple[str, str]:
    """The calls that would show one written entity, and its collection."""
    targets = survey.targets[tool.name]
    if targets and targets[0].document:
        return (f"GET {targets[0].document.path}",) * 2
    if not targets:
        keyed = bool(tool.segments) and paths.is_parameter(tool.segments[-1])
        return (
            "the entity that it changes",
            f"GET {paths.join(tool.segments[:-1])}" if keyed else "the list that holds it",
        )
    type = targets[0].route.type
    outlets = {
        outlet.kind: f"{outlet.tool.method} {outlet.tool.path_template}"
        for outlet in reversed(survey.extraction.schema.types[type])
    }
    listing = outlets.get("list", f"GET {type}")
    return outlets.get("item", listing), listing


def hint(survey: Survey, verdict: Verdict) -> str:
    tool = survey.manifest.tools[verdict.tool]
    call, (item, listing) = f"{tool.method} {tool.path_template}", _reads(survey, tool)
    both = item if item == listing else f"{item} and {listing}"
    again = (
        f"record {call} twice more, on different entities and with different values, "
        f"reading {both} just before and just after each"
    )
    advice = {
        "no-call": f"record a call of {call} that succeeds, then read {both}",
        "no-state-target": (
            f"read {listing} before any write, then record {call} twice, reading {item} after each; "
            "if it only reads, leave it out"
        ),
        "body-unusable": (
            f"record {call} once more with a different number of ids, then read {both}"
            if "ids" in verdict.detail
            else f"record {call} with a JSON object body under 256 KiB, in a tool that keeps every body"
        ),
        "no-observation": f"read {listing} before any write, record {call}, and straight after it read {both}",
        "unknown-clock": "record again with a tool that writes startedDateTime and time on every entry",
        "unexplained-change": again,
        "contradicted": f"{again}, with no other write between",
        "side-effect": f"{again}, and also the read in record {verdict.ordinal}",
        "incomplete-entities": (
            f"record {call} once more; or, before any write, read an entity through a route "
            "that shows every field of this write's answer"
        ),
        "unconfirmed": _to_confirm(verdict, call, item, listing),
    }.get(verdict.reason or "", "")
    return advice[:1].upper() + advice[1:] + "." if advice else ""


def _to_confirm(verdict: Verdict, call: str, item: str, listing: str) -> str:
    if "toggle" in verdict.detail:
        return f"record {call} again on the same entity, or on a second one, then read {item}"
    if "second" in verdict.detail:
        return f"wait two seconds after the entity's last change, record {call} again, then read {item}"
    both = f"{item} twice" if item == listing else f"{item} and then {listing}"
    how = (
        "on an entity that an earlier read showed"
        if verdict.effect == "delete"
        else "with values that change something"
    )
    return f"record {call} {how}, ahead of any withheld write to its collection, and before any other write read {both}"

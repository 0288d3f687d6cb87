"""`rea-sim replay`."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rea_sim.cli.loading import capture_options, handlers_option, load_environment
from rea_sim.errors import ReaSimError
from rea_sim.values.text import printable

if TYPE_CHECKING:
    from rea_sim.inspect.steps import Replay, Step


@click.command()
@capture_options
@handlers_option
@click.option("--until", type=int, metavar="ORDINAL", help="Stop at this record, and show how things stand there.")
@click.option("--tool", metavar="NAME", help="Only this tool's calls, and the reads that judge them.")
@click.option("--entity", metavar="PATH", help="Only the records that concern this path, or one under it.")
@click.option("--step", "stepping", is_flag=True, help="Move by hand: forward, back, or to the next failed check.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each record.")
@click.option("--episode", metavar="ID", help="For a journal: the episode, if not the default one.")
def replay(
    capture: Path,
    origin: str | None,
    config: Path | None,
    keep: tuple[str, ...],
    openapi: Path | None,
    handlers: Path | None,
    until: int | None,
    tool: str | None,
    entity: str | None,
    stepping: bool,
    as_json: bool,
    episode: str | None,
) -> None:
    """Go through a capture, or a journal, record by record."""
    from rea_sim.inspect import steps

    if stepping and as_json:
        raise ReaSimError("--step is for people and --json for programs; give one of them")
    if _is_journal(capture):
        found = steps.replay_journal(capture, episode or "default")
    elif episode:
        raise ReaSimError(f"--episode is for a journal, and {capture} is none; leave it out")
    else:
        environment = load_environment(capture, origin, config, keep, openapi, handlers=handlers)
        found = steps.replay(environment)
    for warning in found.warnings:
        click.echo(f"Warning: {printable(warning)}", err=True)
    wanted, last = _filter(found, tool, entity), None if until is None else found.at(until)
    if not len(found):
        click.echo("The episode holds no writes.", err=True)
    elif stepping:
        from rea_sim.cli.stepping import Stepper

        Stepper(found, wanted).run(last)
    else:
        _print(found, wanted, last, entity, as_json)


def _is_journal(path: Path) -> bool:
    from rea_sim.episodes.journal import FILE_NAME

    try:
        if not path.is_file():
            return (path / FILE_NAME).is_file()
        with path.open("rb") as file:
            return file.read(64).startswith(b'{"rea_journal"')
    except OSError:
        return False  # The capture reader says what is wrong with it.


def _filter(found: "Replay", tool: str | None, entity: str | None) -> Callable[["Step"], bool]:
    from rea_sim.inspect.deltas import tools_named
    from rea_sim.inspect.lookup import tool_named, unknown_tool

    if tool and found.model:
        tool = tool_named(found.model, tool).name
    elif tool and tool not in found.tools.values():
        raise unknown_tool(tool, set(found.tools.values()))
    if entity and not any(step.concerns(entity) for step in found) and not _held(found, entity):
        raise ReaSimError(f"no record concerns {entity}; give the path of an entity or a collection, like /api/books/7")

    def wanted(step: "Step") -> bool:
        by_tool = not tool or step.tool == tool or any(tool in tools_named(event) for event in step.events)
        return by_tool and (not entity or step.concerns(entity))

    return wanted


def _held(found: "Replay", path: str) -> bool:
    from rea_sim.inspect.steps import is_under

    initial = found.log.initial
    return any(is_under(held, path) for held in (*initial.documents, *(entity.path for entity in initial.entities)))


def _print(
    found: "Replay", wanted: Callable[["Step"], bool], last: "Step | None", entity: str | None, as_json: bool
) -> None:
    from rea_sim.cli.terminal import say, say_json
    from rea_sim.inspect.narration import held_at, narrate, standing_at
    from rea_sim.inspect.writes import verdict_document

    shown = filter(wanted, islice(found, last.position + 1 if last else None))
    if as_json:
        for step in shown:
            say_json(step.to_json())
        if last:
            verdicts = [{"tool": name, **verdict_document(verdict)} for name, verdict in last.verdicts().items()]
            say_json({"until": last.ordinal, "state": last.state(), "verdicts": verdicts})
        return
    while batch := list(islice(shown, 200)):
        say(block for step in batch for block in narrate(step))
    if last:
        say([*standing_at(last), *(held_at(last, entity) if entity else ())])

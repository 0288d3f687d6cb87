"""`rea-sim state`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rea_sim.cli.loading import assume_option, capture_options, handlers_option, load_environment
from rea_sim.errors import ReaSimError

if TYPE_CHECKING:
    from rea_sim.episodes.environment import Environment


@click.command()
@capture_options
@assume_option
@handlers_option
@click.option("--json", "as_json", is_flag=True, help="Print everything that was learned, as one JSON object.")
@click.option("--check", type=Path, metavar="FILE", help="Compare the verdicts with a summary; exit 1 if any differs.")
@click.option("--update", is_flag=True, help="With --check: write the summary instead.")
def state(
    capture: Path,
    origin: str | None,
    config: Path | None,
    keep: tuple[str, ...],
    openapi: Path | None,
    assume: bool,
    handlers: Path | None,
    as_json: bool,
    check: Path | None,
    update: bool,
) -> None:
    """Show which writes are served, and why not the rest."""
    from rea_sim.cli.terminal import say_json

    if update and not check:
        raise ReaSimError("--update needs a file to write; give --check FILE --update")
    if as_json and check:
        raise ReaSimError("--json and --check print different things; give one of them")
    expected = _expected(check, update) if check else None
    environment = load_environment(capture, origin, config, keep, openapi, assume=assume, handlers=handlers)
    if check:
        _check(environment, check, expected, update)
    elif as_json:
        from rea_sim.inspect.learned import shared_overview

        say_json(shared_overview(environment))
    else:
        _table(environment, capture)


def _table(environment: "Environment", capture: Path) -> None:
    from rea_sim.cli.terminal import say
    from rea_sim.inspect.blocks import Text
    from rea_sim.inspect.table import state_table

    verdicts = environment.study.verdicts
    blocks = state_table(environment)
    if tool := min(verdicts, key=lambda name: verdicts[name].served, default=None):
        blocks += [Text(""), Text(f"More on one tool: rea-sim explain {shlex.quote(str(capture))} {tool}", "faint")]
    say(blocks)


def _expected(path: Path, update: bool) -> dict[str, str] | None:
    """It is read for --update too, so that a file that is no summary is never overwritten."""
    from rea_sim.inspect.snapshot import by_tool

    try:
        text = path.read_bytes().decode("utf-8-sig", "replace")
    except FileNotFoundError:
        if update:
            return None
        raise ReaSimError(f"there is no summary at {path}; add --update to write it") from None
    except OSError as error:
        raise ReaSimError(f"cannot read {path}: {error.strerror}; name a file that --update wrote") from None
    return None if update and not text.strip() else by_tool(text, str(path))


def _check(environment: "Environment", path: Path, expected: dict[str, str] | None, update: bool) -> None:
    from rea_sim.cli.files import write_whole
    from rea_sim.cli.terminal import say
    from rea_sim.inspect.blocks import Text
    from rea_sim.inspect.names import counted
    from rea_sim.inspect.snapshot import by_tool, changes, summary

    text = summary(environment)
    found = by_tool(text, str(path))
    changed = [] if expected is None else list(changes(expected, found))
    signed = [
        line
        for before, after in changed
        for line in (Text(f"- {before}", "bad") if before else None, Text(f"+ {after}", "good") if after else None)
        if line
    ]
    if update:
        write_whole(path, text)
        say([*signed, Text(f"Wrote {counted(len(found), 'verdict')} to {path}")])
    elif changed:
        say([*signed, Text(f"{counted(len(changed), 'verdict')} changed since {path}; add --update to accept")])
        raise SystemExit(1)
    else:
        say([Text(f"No verdict changed since {path}")])

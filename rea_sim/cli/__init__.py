"""The `rea-sim` command. Each subcommand is one module, imported only when it runs."""

import importlib
from typing import Any

import click

from rea_sim.errors import ReaSimError
from rea_sim.values.text import printable

COMMANDS = (
    "state",
    "serve",
    "explain",
    "replay",
    "report",
    "compare",
    "record",
    "explore",
    "export",
    "task",
    "taskset",
    "openenv",
)


class InputError(click.ClickException):
    """Exit code 1 is kept for a check that ran and failed."""

    exit_code = 2


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"rea_sim.cli.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ReaSimError as error:
            raise InputError(printable(str(error))) from error
        except OSError as error:
            if error.filename is None:
                raise
            path = str(error.filename)
            shown = path if len(path) <= 200 else f"{path[:100]}…{path[-99:]}"
            raise InputError(printable(f"cannot use {shown} ({error.strerror}); check the path")) from error


@click.group(cls=Commands)
@click.version_option(package_name="rea-sim")
def main() -> None:
    """Turn a HAR capture of a web application into a stateful, resettable simulator."""

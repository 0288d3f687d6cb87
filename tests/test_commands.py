"""What holds for every command."""

import inspect

import click
import pytest

from rea_sim.cli import COMMANDS, main


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_takes_each_of_its_options(name):
    command = main.get_command(click.Context(main), name)
    given = dict.fromkeys(parameter.name for parameter in command.params if parameter.expose_value)

    assert inspect.signature(command.callback).bind_partial(**given)

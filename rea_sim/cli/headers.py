"""The `--header` option of the commands that call a running application."""

import re

import click

_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+):[ \t]*([ -~]*?)\s*", re.ASCII)


def parsed_headers(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    found = [_HEADER.fullmatch(value) for value in values]
    if not all(found):  # The value may be a credential, so the message leaves it out.
        raise click.BadParameter("write it as 'Name: value', in ASCII")
    return {match[1]: match[2] for match in found if match}

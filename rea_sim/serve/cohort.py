"""Requests that arrive together go through each step together: all are read, then decided, then written, then sent.

One request's whole path is more code than a processor's caches and branch predictors hold, and one step of it is not.
"""

from collections.abc import Generator, Iterator
from itertools import zip_longest
from types import coroutine
from typing import TypeAlias

from rea_sim.serve.wire import Response

Steps: TypeAlias = Generator[None, None, Response]
"""The making of one response. It yields where other requests may catch up, and holds no lock there."""


def finished(steps: Steps) -> Response:
    """The response, with nobody to wait for."""
    try:
        while True:
            next(steps)
    except StopIteration as end:
        response: Response = end.value
        return response


def at_once(response: Response) -> Steps:
    yield from ()
    return response


@coroutine
def turn() -> Generator[None, None, None]:
    """Lets the requests that have arrived catch up. It is `asyncio.sleep(0)` at half the cost."""
    yield


class Cohort:
    """The first member waits two turns of the event loop, and then takes all that have joined through their steps."""

    def __init__(self) -> None:
        self._waiting: list[Iterator[None]] = []

    @coroutine
    def response(self, steps: Steps) -> Generator[None, None, Response]:
        outcome: list[Response | Exception] = []
        self._waiting.append(_keeping(steps, outcome))
        yield  # The loop takes in the requests that arrived meanwhile.
        if not outcome:
            yield  # They join.
        if not outcome:
            members, self._waiting = self._waiting, []
            for _ in zip_longest(*members):
                pass
        if isinstance(outcome[0], Exception):
            raise outcome[0]
        return outcome[0]


def _keeping(steps: Steps, outcome: list[Response | Exception]) -> Iterator[None]:
    try:
        outcome.append((yield from steps))
    except Exception as error:  # It is raised again in its own request, and the others go on.
        outcome.append(error)

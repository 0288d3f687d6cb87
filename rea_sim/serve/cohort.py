"""Requests that arrive together go through each step together: all are read, then decided, then written, then sent.

One request's whole path is more code than a processor's caches and branch predictors hold, and one step of it is not.
"""

from collections.abc import Generator
from itertools import zip_longest
from types import coroutine
from typing import TypeAlias

from rea_sim.serve.wire import Response

Steps: TypeAlias = Generator[None, None, Response]
"""The making of one response. It yields once the request is read, and again once it is decided. Only between the two
does it touch an episode, so that episodes see requests in the order of their arrival."""


def finished(steps: Steps) -> Response:
    """The response, with nobody to wait for."""
    try:
        while True:
            next(steps)
    except StopIteration as end:
        response: Response = end.value
        return response


class Cohort:
    """The requests that are waiting to be answered. One event loop uses it."""

    def __init__(self) -> None:
        self._waiting: list[Generator[None, None, None]] = []

    @coroutine
    def response(self, steps: Steps) -> Generator[None, None, Response]:
        outcome: list[Response | Exception] = []
        self._waiting.append(member := _keeping(steps, outcome))
        try:
            yield  # In one turn, the event loop takes in the requests that arrived meanwhile.
            if not outcome:
                yield  # In the next, they join.
        except BaseException:  # A cancelled request must not be run by a later one.
            member.close()
            raise
        if not outcome:
            self.run()
        if isinstance(outcome[0], Exception):
            raise outcome[0]
        return outcome[0]

    def run(self) -> None:
        """Takes all that are waiting through their steps. Whatever must not overtake them calls this first."""
        members, self._waiting = self._waiting, []
        for _ in zip_longest(*members):
            pass


def _keeping(steps: Steps, outcome: list[Response | Exception]) -> Generator[None, None, None]:
    try:
        outcome.append((yield from steps))
    except Exception as error:  # It is raised again in its own request, and the others go on.
        outcome.append(error)

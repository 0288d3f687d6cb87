"""The explorer's one way to the application: paced, within a budget, and with every exchange written down."""

import asyncio
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from email.utils import parsedate_to_datetime
from typing import Final

from rea_sim.errors import ReaSimError
from rea_sim.explore.output import Output
from rea_sim.record.application import Application, Unreachable
from rea_sim.record.messages import Headers, Request, Response

PATIENCE_SECONDS: Final = 60
FAILURES: Final = 5
"""This many answers of 500 or more in a row, or this many of 401 or 429, end the exploration."""
LONGEST_WAIT_SECONDS: Final = 120
_TO_REMOVE_NEXT: Final = 4
"""The next call may make an entity, which must then be looked for and removed."""


class Halt(ReaSimError):
    """No further experiment may be started. What was made is still removed."""


class Client:
    def __init__(self, application: Application, headers: Headers, output: Output, budget: int, rate: float):
        self.sent, self.budget = 0, budget
        self.reserved = 0
        """How many requests the budget keeps back for removing what was made."""
        self.halted: str | None = None
        self._application, self._headers, self._output = application, headers, output
        self._interval, self._next, self._failures = 1 / rate, 0.0, 0

    def send(self, request: Request, *, tidying: bool = False) -> Response:
        """Raises Halt, before anything is sent, once the exploration should end. Tidying up goes on regardless."""
        if not tidying and self.sent + self.reserved + 1 + _TO_REMOVE_NEXT > self.budget:
            self.halted = self.halted or "the budget is spent"
        if self.halted and not tidying:
            raise Halt(self.halted)
        for _ in range(FAILURES):
            if (response := self._exchange(request)).status != 429:
                break
            self._next = time.monotonic() + _asked_wait(response)
        else:
            self.halted = "the application keeps answering 429; lower --rate"
        self._count_failure(response)
        return response

    def _exchange(self, request: Request) -> Response:
        time.sleep(max(self._next - time.monotonic(), 0))
        self._next, self.sent = time.monotonic() + self._interval, self.sent + 1
        given = Request.made(request.method, request.target, request.headers.updated(self._headers), request.body)
        try:
            exchange = asyncio.run(self._application.call(given, PATIENCE_SECONDS))
        except Unreachable as error:
            self.halted = str(error)
            return Response()
        # These two say nothing of the call, and would be learned as its refusal.
        if exchange.response.status not in (401, 429):
            self._output.add(self._application.origin, exchange, request)
        return exchange.response

    def _count_failure(self, response: Response) -> None:
        self._failures = self._failures + 1 if response.status >= 500 or response.status == 401 else 0
        if self._failures >= FAILURES:
            way_out = "give a credential with --header" if response.status == 401 else "see the application's log"
            self.halted = f"{FAILURES} calls in a row answered {response.status}; {way_out}"

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Ctrl-C lets the running call end, so that what it made is known. A second one stops at once."""

        def interrupt(*_: object) -> None:
            self.halted = "it was interrupted"
            signal.signal(signal.SIGINT, earlier)

        earlier = signal.signal(signal.SIGINT, interrupt)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, earlier)


def _asked_wait(response: Response) -> float:
    text = response.headers.get("retry-after")
    try:
        seconds = float(text) if text.isdigit() else parsedate_to_datetime(text).timestamp() - time.time()
    except ValueError:
        seconds = 1.0
    return min(max(seconds, 0), LONGEST_WAIT_SECONDS)

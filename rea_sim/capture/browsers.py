"""What a browser adds to the traffic: answers from its cache, and calls logged on both sides of a service worker."""

from collections import defaultdict, deque
from collections.abc import Sequence
from typing import Final

from rea_sim.capture.exchanges import WRITE_METHODS, Exchange, Passage
from rea_sim.capture.selection import in_order

_JITTER: Final = 0.05
"""A page and its worker read different clocks."""


def join_relayed(exchanges: Sequence[Exchange]) -> None:
    """Make one call of the page's call and the worker's own, which passed it on."""
    onward: dict[object, deque[Exchange]] = defaultdict(deque)
    calls = in_order([exchange for exchange in exchanges if not exchange.skip])
    # Playwright marks the worker's side, and Chrome the page's.
    pages_marked = any(exchange.passage is Passage.RELAYED for exchange in calls)
    for exchange in calls:
        if exchange.passage is Passage.WORKER or (pages_marked and exchange.passage is Passage.NETWORK):
            onward[_call(exchange)].append(exchange)
    for asked in (exchange for exchange in calls if exchange.passage in (Passage.RELAYED, Passage.NO_BYTES)):
        waiting = onward[_call(asked)]
        while waiting and (waiting[0].start or 0) < (asked.start or 0) - _JITTER:
            waiting.popleft()
        if waiting and _passed_on(asked, waiting[0]):
            sent = waiting.popleft()
            asked.request = asked.request if asked.request.kind != "missing" else sent.request
            asked.response = asked.response if asked.response.kind != "missing" else sent.response
            asked.passage, asked.cached, sent.skip = Passage.NETWORK, sent.cached, "duplicate"


def _call(exchange: Exchange) -> object:
    return exchange.method, exchange.origin, exchange.path, exchange.query


def _passed_on(asked: Exchange, sent: Exchange) -> bool:
    """A worker that answers from its cache, and asks the application only afterwards, has passed nothing on."""
    if asked.method in WRITE_METHODS:
        return (sent.start or 0) <= (asked.end or 0) + _JITTER
    both_kept = asked.response.kind == sent.response.kind == "json"
    return (sent.end or 0) <= (asked.end or 0) + _JITTER and not (both_kept and asked.response != sent.response)


def mark_cached(exchanges: Sequence[Exchange]) -> None:
    """No bytes on the wire mean a cache hit, where the producer counted bytes for other answers of that origin."""
    counted = {e.origin for e in exchanges if e.passage in (Passage.NETWORK, Passage.WORKER) and e.answers_json}
    for exchange in exchanges:
        if exchange.passage is Passage.NO_BYTES and exchange.method == "GET" and exchange.origin in counted:
            exchange.cached |= exchange.status != 304

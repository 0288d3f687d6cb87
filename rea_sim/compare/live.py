"""Recording probes afresh, by sending their calls to a running application."""

import asyncio
import time
from collections.abc import Sequence
from typing import Final

from attrs import evolve

from rea_sim.capture.exchanges import WRITE_METHODS, Exchange, exchange_of
from rea_sim.capture.secrets import Secrets
from rea_sim.compare.calls import call_of
from rea_sim.compare.matching import SKEW_SECONDS, Matcher, value_of
from rea_sim.compare.probes import SERIES, Probe, secret_places
from rea_sim.compare.scoring import baseline_of, is_write
from rea_sim.episodes.environment import Environment
from rea_sim.events.recorded import ReadRecorded, Record, WriteRecorded
from rea_sim.record.application import Application
from rea_sim.record.entries import entry_of
from rea_sim.record.messages import Headers, Request

PATIENCE_SECONDS: Final = 60


def rerun(environment: Environment, probes: Sequence[Probe], application: Application, headers: Headers) -> list[Probe]:
    """The probes with the application's present ids and answers, their secrets replaced."""
    now = time.time()
    baseline = evolve(baseline_of(environment), origin=application.origin, began=now - SKEW_SECONDS, now=now)
    runs = [asyncio.run(_run(environment, probe, Matcher(probe, baseline), application, headers)) for probe in probes]
    secrets = Secrets(environment.capture.options.keep, series=SERIES)
    secrets.scrub([exchange for run in runs for exchange in run])
    places = secret_places(secrets.replaced)
    return [
        Probe(probe.name, application.origin, [_record(e) for e in run if not e.skip], places)
        for probe, run in zip(probes, runs, strict=True)
    ]


async def _run(
    environment: Environment, probe: Probe, matcher: Matcher, application: Application, headers: Headers
) -> list[Exchange]:
    exchanges = []
    for step in probe.steps:
        if step.request.kind == "missing":
            continue  # Without its body it is another call: a bulk delete, for one, might then take everything.
        writes = is_write(environment, step)
        target, body, own = matcher.request(step, writes)
        usual = {"accept": "application/json, */*"} | ({"content-type": "application/json"} if body else {}) | own
        request = Request.made(step.method, target, Headers.of(usual).updated(headers), body)
        entry = entry_of(application.origin, await application.call(request, PATIENCE_SECONDS))
        exchanges.append(exchange := exchange_of(step.ordinal, entry, lambda name: None))
        matcher.mapping.tagged(step, exchange.headers)
        if not call_of(step).failed(exchange.status, exchange.response.value):
            matcher.differences(step, value_of(exchange.response), writes)  # For the ids that it pairs.
    return exchanges


def _record(e: Exchange) -> Record:
    sort = WriteRecorded if e.method in WRITE_METHODS else ReadRecorded
    sent, answered = (e.method, e.path, e.query, e.request), (e.status, e.headers, e.response)
    return sort(e.ordinal, e.start, e.end, *sent, *answered, request_headers=e.request_headers)

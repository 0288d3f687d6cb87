"""Sending probes to a simulator, and sorting its answers."""

from collections.abc import Iterator, Sequence
from functools import partial

from attrs import evolve

from rea_sim.compare import forms
from rea_sim.compare.calls import call_of
from rea_sim.compare.excuses import Flags, Missed
from rea_sim.compare.matching import Baseline, Difference, Matcher, value_of
from rea_sim.compare.probes import Probe, target_of
from rea_sim.compare.results import Comparison, Group, Outcome, Result
from rea_sim.episodes.environment import Environment, Episode
from rea_sim.errors import ReaSimError
from rea_sim.events.recorded import Record
from rea_sim.model.tools import Answer, Tool
from rea_sim.values.json import ABSENT


def compare(environment: Environment, probes: Sequence[Probe], *, reset: bool = True) -> Comparison:
    """Score every step. Without `reset`, the probes are one run of an application that nobody reset either."""
    baseline, episode = baseline_of(environment), environment.episode()
    run = None
    results: list[Result] = []
    for probe in probes:
        if reset or run is None:
            episode.reset()
            whole = probe if reset else _joined(probes)
            run = _Run(
                episode, whole, evolve(baseline, shuffled=baseline.shuffled | forms.shuffled_members(whole.steps))
            )
        results += run.results(probe)
    if not results:
        raise ReaSimError("the probes hold no call with a known answer; record them again, with their content")
    return Comparison(tuple(results), sum(len(probe.steps) for probe in probes) - len(results))


def baseline_of(environment: Environment) -> Baseline:
    records = environment.capture.timeline.records()
    state = None if environment.replay_reason else environment.episode().state()
    began, now = min((r.start or 0 for r in records), default=0), max((r.end or 0 for r in records), default=0)
    held = frozenset(forms.spelled_in(state))
    return Baseline(environment.model.origin, began, now, held, forms.shuffled_members(records))


def is_write(environment: Environment, step: Record) -> bool:
    """The simulator's word counts only against it: a call that it takes for a read excuses nothing when declined."""
    call, tool = call_of(step), _tool_of(environment, step)
    return call.writes and (call.enveloped or tool is None or tool.writes)


def _tool_of(environment: Environment, step: Record) -> Tool | None:
    found = environment.router.match(step.method, environment.router.with_verb(step.path, step.query)[0])
    return found[0] if found else None


def _joined(probes: Sequence[Probe]) -> Probe:
    places = frozenset().union(*(probe.secret_places for probe in probes))
    return evolve(probes[0], steps=[step for probe in probes for step in probe.steps], secret_places=places)


class _Run:
    """An episode from its reset on."""

    def __init__(self, episode: Episode, probe: Probe, baseline: Baseline) -> None:
        self._episode = episode
        self._matcher = Matcher(probe, baseline)
        self._written = False
        self._missed, self._flags = Missed(probe.steps), Flags()

    def results(self, probe: Probe) -> Iterator[Result]:
        for step in probe.steps:
            writes = is_write(self._episode.environment, step)
            applied = writes and not call_of(step).failed(step.status, step.response.value)
            if applied:
                self._flags.stored(step.request.value, self._matcher.mapping.tokens)
            result = None if step.request.kind == "missing" else self._result(probe, step, writes)
            self._written |= writes
            if applied and (result is None or result.outcome == "declined"):
                self._missed.add(step)
            if result and step.status and step.response.kind != "missing" and not step.cached:
                yield result

    def _result(self, probe: Probe, step: Record, writes: bool) -> Result:
        target, body, headers = self._matcher.request(step, writes)
        answer = self._episode.request(step.method, target, body, headers=headers)
        self._matcher.mapping.tagged(step, dict(answer.headers))
        found = _tool_of(self._episode.environment, step)
        group: Group = "writes" if writes else "reads_after_writes" if self._written else "reads_before_writes"
        request = f"{step.method} {target_of(step.path, step.query)}"
        call, expected = call_of(step), value_of(step.response)
        tool = call.name if call.enveloped else found.name if found else f"{step.method} {step.path}"
        result = partial(
            Result, probe.name, step.ordinal, request, tool, group, expected_status=step.status, status=answer.status
        )
        if answer.state["source"] == "refusal":
            return result("declined", reason=answer.body["detail"])
        got, failed = ABSENT if answer.kind == "none" else answer.body, call.failed(step.status, expected)
        if answer.status != step.status or failed != call.failed(answer.status, got):
            whole = (Difference((), expected, got),) if answer.status == step.status else ()
            return result("downstream" if self._missed.explains(step, ()) else "wrong", differences=whole)
        # The wording of an error is seldom what a client acts on.
        differences = () if failed else tuple(self._matcher.differences(step, got, writes))
        return result(self._outcome(step, answer, differences), differences=differences)

    def _outcome(self, step: Record, answer: Answer, differences: Sequence[Difference]) -> Outcome:
        if not differences:
            return "agree"
        if self._flags.excuse(answer.assumed, value_of(step.response), differences):
            self._matcher.take_assumed(differences)
            return "flagged"
        return "downstream" if self._missed.explains(step, differences) else "wrong"

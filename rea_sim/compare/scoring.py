"""Sending probes to a simulator, and sorting its answers."""

from collections.abc import Iterator, Sequence
from functools import partial

from attrs import evolve

from rea_sim.compare import forms
from rea_sim.compare.matching import Baseline, Matcher
from rea_sim.compare.probes import Probe, target_of
from rea_sim.compare.results import Comparison, Group, Result
from rea_sim.episodes.environment import Environment, Episode
from rea_sim.errors import ReaSimError
from rea_sim.events.recorded import Record, WriteRecorded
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
    found = environment.router.match(step.method, step.path)
    return found[0].writes if found else isinstance(step, WriteRecorded)


def _joined(probes: Sequence[Probe]) -> Probe:
    places = frozenset().union(*(probe.secret_places for probe in probes))
    return evolve(probes[0], steps=[step for probe in probes for step in probe.steps], secret_places=places)


class _Run:
    """An episode from its reset on."""

    def __init__(self, episode: Episode, probe: Probe, baseline: Baseline) -> None:
        self._episode = episode
        self._matcher = Matcher(probe, baseline)
        self._written = False
        self._behind = False
        """Whether the application has applied a write that the simulator has not."""

    def results(self, probe: Probe) -> Iterator[Result]:
        for step in probe.steps:
            writes = is_write(self._episode.environment, step)
            result = None if step.request.kind == "missing" else self._result(probe, step, writes)
            self._written |= writes
            if writes and step.status < 400:
                self._behind |= result is None or result.outcome == "declined"
            if result and step.status and step.response.kind != "missing" and not step.cached:
                yield result

    def _result(self, probe: Probe, step: Record, writes: bool) -> Result:
        target, body = self._matcher.request(step, writes)
        answer = self._episode.request(step.method, target, body)
        found = self._episode.environment.router.match(step.method, step.path)
        group: Group = "writes" if writes else "reads_after_writes" if self._written else "reads_before_writes"
        request = f"{step.method} {target_of(step.path, step.query)}"
        tool = found[0].name if found else f"{step.method} {step.path}"
        result = partial(
            Result, probe.name, step.ordinal, request, tool, group, expected_status=step.status, status=answer.status
        )
        if answer.state["source"] == "refusal":
            return result("declined", reason=answer.body["detail"])
        differences = []
        # Errors are compared by status alone: their wording is seldom what a client acts on.
        if answer.status == step.status < 400:
            differences = self._matcher.differences(step, ABSENT if answer.kind == "none" else answer.body, writes)
        if answer.status == step.status and not differences:
            return result("agree")
        return result("downstream" if self._behind else "wrong", differences=tuple(differences))

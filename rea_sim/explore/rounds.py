"""Rounds of exploring: ask what is open, learn again from the longer capture, and go on while something new is open."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, zip_longest

from attrs import frozen

from rea_sim.episodes.branch import Branch
from rea_sim.episodes.environment import Environment
from rea_sim.errors import Refused
from rea_sim.events.recorded import Record
from rea_sim.explore.client import Client, Halt
from rea_sim.explore.laboratory import Belongings, Laboratory
from rea_sim.explore.scope import allowed
from rea_sim.model.tools import Call
from rea_sim.questions import doubts
from rea_sim.questions.advice import route_of
from rea_sim.questions.question import Doubt, Question
from rea_sim.questions.reads import of_reads

_ROUNDS = 6
"""Each round's answers can open further questions, and this bounds how far that is followed."""


@frozen
class Choice:
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()


def open_questions(environment: Environment, choice: Choice) -> list[Question]:
    """Reads first, while the state is as the capture left it; then what withholds a write; then each tool in turn."""
    study, branch = environment.study, Branch(environment)
    repertoire = study.repertoire
    tools = allowed(repertoire, choice.include, choice.exclude).difference(study.model.touches)
    tools -= {name for name in tools if not repertoire.tools[name].writes and name not in environment.offered}

    def is_open(call: Call) -> bool:
        with suppress(Refused):
            branch.answer(call, certain=True)
            return False
        return True

    untried = [list(doubts.untried(repertoire, name)) for name in study.model.plans]
    in_turn = filter(None, chain(*zip_longest(*untried)))
    questions = [*of_reads(repertoire, tools, is_open), *study.questions.values(), *in_turn]
    return [question for question in questions if question.tool in tools and question.recordable]


class Exploration:
    def __init__(self, learn: Callable[[], Environment], client: Client, choice: Choice, seed: str) -> None:
        """`learn` gives the environment of the capture as it then stands."""
        self._learn, self._client, self._choice, self._seed = learn, client, choice, seed
        self._asked: set[tuple[str, Doubt, str]] = set()
        self.belongings = Belongings()
        self.first = self.environment = learn()
        self.rounds = 0

    def run(self, say: Callable[[str], None]) -> None:
        while self.rounds < _ROUNDS and not self._client.halted and (questions := self.unasked()):
            self.rounds += 1
            say(f"Round {self.rounds}: {len(questions):,} open questions")
            laboratory = self._laboratory()
            try:
                with suppress(Halt):
                    for question in self._noted(questions):
                        laboratory.experimenter.settle(question)
            finally:
                # The next model may name these entities otherwise.
                laboratory.remove_all()
            self.environment = self._learn()
            say(f"  {self._client.sent:,} requests so far; {len(self.environment.model.plans)} writes are served")

    def unasked(self) -> list[Question]:
        found = open_questions(self.environment, self._choice)
        return [question for question in found if self._name(question) not in self._asked]

    def _noted(self, questions: list[Question]) -> Iterator[Question]:
        for question in questions:
            yield question
            self._asked.add(self._name(question))

    def _name(self, question: Question) -> tuple[str, Doubt, str]:
        """By its route, since a tool's name may change as the capture grows."""
        about = f"{question.member} {question.value}" if question.doubt is Doubt.DECLARED else question.member
        return route_of(self.environment.study.repertoire.tools[question.tool]), question.doubt, about

    def _laboratory(self) -> Laboratory:
        repertoire = self.environment.study.repertoire
        records = {each.ordinal: each for each in self.environment.capture.timeline if isinstance(each, Record)}
        tools = allowed(repertoire, self._choice.include, self._choice.exclude)
        return Laboratory(repertoire, records, tools, self._client, self.belongings, f"{self._seed} {self.rounds}")

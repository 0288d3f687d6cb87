"""Standings: for each handler, the records that confirm it and the one that contradicts it."""

from collections.abc import Iterable

from attrs import Factory, define

from rea_sim.events.findings import Charge, Checked, CheckFailed, ClaimDemoted, Suspect, Write
from rea_sim.events.handlers import HandlerChecked, HandlerWrote
from rea_sim.events.log import Event
from rea_sim.events.subjects import EntityAt
from rea_sim.model.claims import Claim, FieldClaim, NeighbourClaim
from rea_sim.model.handlers import VARIANT, Handler, Kind


@define
class Standing:
    confirmed_by: list[int] = Factory(list)
    contradiction: HandlerChecked | None = None
    names: set[str] = Factory(set)
    """The fields that it has written."""
    adds_or_deletes: bool = False


def standings(handlers: Iterable[Handler], events: Iterable[Event]) -> dict[Handler, Standing]:
    fold = _Standings(handlers)
    for event in events if fold.all else ():
        fold.fold(event)
    for suspect, check in fold.suspected:
        fold.charge(suspect, check)
    return fold.all


class _Standings:
    def __init__(self, handlers: Iterable[Handler]) -> None:
        self.all = {handler: Standing(names={handler.field} - {""}) for handler in handlers}
        self.suspected: list[tuple[Suspect, CheckFailed]] = []
        """A demotion stands in the log before the writes that tell whose field it names."""
        self._waiting: dict[object, dict[Handler, frozenset[str]]] = {}

    def fold(self, event: Event) -> None:
        match event:
            case HandlerChecked():
                self._checked(event)
            case HandlerWrote():
                for subject, names in event.written.items():
                    self._wrote(event.handler, subject, names)
            case ClaimDemoted():
                write = Write(event.tool, event.variant, event.check.ordinal)
                self.suspected.append((Suspect(write, event.claim, event.charge), event.check))
            case Checked():
                self._read(event)

    def _checked(self, event: HandlerChecked) -> None:
        standing = self.all[event.handler]
        if event.contradicts:
            standing.contradiction = standing.contradiction or event
        elif event.ordinal not in standing.confirmed_by[-1:]:
            standing.confirmed_by.append(event.ordinal)

    def _wrote(self, handler: Handler, subject: EntityAt, names: frozenset[str]) -> None:
        self._waiting.setdefault(subject, {})[handler] = names
        self.all[handler].names |= names
        self.all[handler].adds_or_deletes |= not names

    def _read(self, check: Checked) -> None:
        if isinstance(check, CheckFailed):
            self.suspected += [(each, check) for fault in check.faults for each in fault if each.claim is None]
        for subject, shown in check.shows:
            for handler, names in list(self._waiting.get(subject, {}).items()):
                if not names or not names.isdisjoint(shown):
                    self._checked(HandlerChecked(handler, check.ordinal))
                    del self._waiting[subject][handler]

    def charge(self, suspect: Suspect, check: CheckFailed) -> None:
        for handler, standing in self.all.items():
            if handler.tool == suspect.write.tool and _answers_for(handler, standing, suspect):
                self._checked(HandlerChecked(handler, check.ordinal, check.differences))


def _answers_for(handler: Handler, standing: Standing, suspect: Suspect) -> bool:
    if handler.kind is Kind.TOOL:
        return suspect.write.variant == VARIANT and suspect.charge is not Charge.REMOTE
    return _names(suspect.claim, standing)


def _names(claim: Claim | None, standing: Standing) -> bool:
    if isinstance(claim, FieldClaim | NeighbourClaim):
        return not standing.names.isdisjoint(claim.pointer[:1])
    return claim is None and standing.adds_or_deletes

"""The gate's check of a document read."""

from collections.abc import Sequence

from rea_sim.events.effects import DocumentWritten
from rea_sim.events.findings import CheckFailed, CheckPassed, CheckSkipped, Write
from rea_sim.events.log import Event
from rea_sim.gate.checks import Checker, confirmed, differences, settled, writes_of
from rea_sim.learn.comparing import Mismatch, mismatches
from rea_sim.model.operations import Operation
from rea_sim.model.views import DocumentView
from rea_sim.values.json import equal
from rea_sim.values.pointers import leaves


class DocumentChecker(Checker):
    def check(self, record: Operation, view: DocumentView) -> list[Event]:
        world, subject = self.world, (view.path,)
        if (
            not (view.answers(self.manifest.calls[record.ordinal]) and record.succeeded and record.response.usable)
            or record.cached
        ):
            return [CheckSkipped(record.ordinal, view.tool, "it shows nothing that the state would answer")]
        if self.overlaps(record, subject):
            return [CheckSkipped(record.ordinal, view.tool, "a write to it was still running")]
        found = list(mismatches(view, world.store.document(view.path), record.response.value, ()))
        taken: list[Event] = [DocumentWritten(view.path, record.response.value)] if found else []
        found = [mismatch for mismatch in found if not self.is_rough(mismatch)]
        waiting = world.ledger.by_subject.get(subject, [])
        if found and world.taint.is_unknown(subject):
            return [*taken, CheckPassed(record.ordinal, view.tool, subject, (), settled(waiting), (subject,))]
        if not found:
            minted = {"/".join(map(str, pointer)) for pointer in view.per_response}
            shown = [pending for pending in waiting if pending.touch.changed & pending.fields - minted]
            return [
                *taken,
                CheckPassed(record.ordinal, view.tool, subject, confirmed(shown), settled(shown), (subject,)),
            ]
        suspects = () if waiting else self.suspects(record, subject)[0]
        since = [] if waiting or suspects else world.ledger.all_since_check(subject)
        mirrored = [write for write in since if self._mirrors(write, found)]
        spoilers = tuple(write.tool for write in mirrored or since)
        failed = CheckFailed(
            record.ordinal, view.tool, subject, differences(found), writes_of(waiting), suspects, (), spoilers
        )
        return [*taken, failed]

    def _mirrors(self, write: Write, found: Sequence[Mismatch]) -> bool:
        """Whether all that changed is what a write elsewhere sent, so that this is another view of what it wrote."""
        sent = [value for _, value in leaves(self.manifest.record(write.ordinal).request.value)]
        return all(any(equal(mismatch.recorded, value) for value in sent) for mismatch in found)

"""Which document a tool writes: the one at its own path, or the one that takes on what its calls send."""

from bisect import bisect_left
from collections.abc import Sequence

from rea_sim.learn.observe.differences import marks
from rea_sim.learn.observe.routes import affinity
from rea_sim.learn.structure.extraction import Extraction
from rea_sim.model.operations import Operation
from rea_sim.model.tools import Tool
from rea_sim.model.views import DocumentView


class Documents:
    def __init__(self, extraction: Extraction) -> None:
        self.manifest = manifest = extraction.manifest
        views = (unlisted.view for unlisted in extraction.unlisted.values())
        self._reads = {
            view.tool: (view, [read for read in manifest.successes(manifest.tools[view.tool]) if read.response.usable])
            for view in views
            if isinstance(view, DocumentView)
        }

    def at_path(self, tool: Tool) -> DocumentView | None:
        views = (view for view, _ in self._reads.values())
        return next((view for view in views if self.manifest.tools[view.tool].segments == tool.segments), None)

    def changed_by(self, tool: Tool, calls: Sequence[Operation]) -> DocumentView | None:
        """It must gain something that each of two calls sent; or one, where the tool's path names it."""
        best: tuple[int, DocumentView | None] = 0, None
        for view, reads in self._reads.values():
            if len(view.values) == len(tool.parameters) and len(reads) > 1:
                gains = [gain for call in calls if (gain := self._gain(reads, call))]
                named = affinity(tool.template, view.path)
                if len(gains) > (0 if named else 1) and sum(gains) + 2 * named > best[0]:
                    best = sum(gains) + 2 * named, view
        return best[1]

    def _gain(self, reads: list[Operation], call: Operation) -> int:
        """How many of the values that a call sent the document holds after it, and did not before."""
        step = self.manifest.step
        index = bisect_left(reads, step[call.ordinal], key=lambda read: step[read.ordinal])
        if not 0 < index < len(reads):
            return 0
        before, after = (marks(read.response.value) for read in reads[index - 1 : index + 1])
        return len(marks(call.request.value) & (after - before))

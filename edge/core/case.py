"""One item's passage through the view: its inspection, and all that can overrule it."""

from dataclasses import dataclass, field, replace

from edge.core.inspection import Inspection
from edge.core.portraits import Sitting
from edge.core.splitting import Splitting
from edge.messages import Clump, Frame, Portrait
from edge.sorting.item import Item
from edge.vision.watcher import Watcher


@dataclass
class Case:
    inspection: Inspection
    tooling: int
    sitting: Sitting | None
    taken: bool  # False if it came while the line was draining
    blurred: bool = False
    lost: bool = False  # the line went blind, so what it sees in that place afterwards may be another animal
    splitting: Splitting = field(default_factory=Splitting)

    @property
    def decided(self) -> bool:
        ballot = self.inspection.ballot
        return bool(ballot and ballot.verdict and not ballot.verdict.doubt)

    def item(self) -> Item:
        item = self.inspection.item()
        if item.verdict and item.verdict.animals > 1:
            item = replace(item, verdict=self.splitting.amended(item.verdict))
        if item.verdict and (self.blurred or self.lost):
            item = replace(item, verdict=replace(item.verdict, doubt="fault", labels=()))
        return item if self.taken else replace(item, counts=False)

    def clump(self, frame: Frame, watcher: Watcher) -> Clump | None:
        return self.splitting.look(frame, self.inspection.track, self.inspection.item().verdict, watcher)

    def portrait(self) -> Portrait | None:
        return self.sitting.portrait(self.inspection) if self.sitting and not self.blurred else None

"""A1 to A4: the team's reports against the ground truth.

An id's first report is logged. A later one is logged if it has moved by over 0.1 m, at most once a
second. The last report is the one that counts, so if it was held back it is logged at the end.
"""

from math import dist

from icuas26_evaluation.common.arrays import Point
from icuas26_evaluation.edges.messages import usable
from icuas26_evaluation.edges.samples import Report
from icuas26_evaluation.edges.track import ROUNDING
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.record.evidence import Finding, MarkerFinding, MessageFinding
from icuas26_evaluation.referee.event_queue import EventQueue
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.model import World

MOST_UNKNOWN_IDS = 1024  # as many as the largest ArUco dictionary in common use
MOST_UPDATES = 50_000  # keeps the JSON log quick to write, and small enough to open
_MOVED = 0.1
_BETWEEN_LOGS = 1.0
_KINDS = {kind.marker_type: kind for kind in Kind if kind.marker_type}


class MarkerRule:
    def __init__(self, world: World, settings: Settings, queue: EventQueue) -> None:
        self.latest: dict[int, Point] = {}
        self._truth = world.markers
        self._settings = settings
        self._queue = queue
        self._logged: dict[int, Point] = {}
        self._logged_at: dict[int, float] = {}
        self._moved: dict[int, None] = {}  # an ordered set
        self._unknown_ids = self._updates = 0
        self._warned: set[Kind] = set()

    def judge(self, time: float, reports: tuple[Report, ...]) -> None:
        for report in reports:
            self._take(time, report)
        # A held report is logged as soon as it may be, since the run may end with kill -9.
        for marker_id in list(self._moved):
            if time - self._logged_at[marker_id] < _BETWEEN_LOGS - ROUNDING:
                continue
            if self._updates == MOST_UPDATES:
                report = Report(marker_id, self.latest[marker_id])
                self._warn_once(Kind.TOO_MANY_UPDATES, time, report, MOST_UPDATES)
                break
            self._updates += 1
            self._log(time, marker_id)

    def log_held_reports(self, time: float) -> None:
        for marker_id, position in self.latest.items():
            if _shown(position) != _shown(self._logged[marker_id]):
                self._log(time, marker_id)

    def _take(self, time: float, report: Report) -> None:
        marker_id, position = report
        if not usable(*position):
            self._warn_once(Kind.BAD_REPORT, time, report)
        elif marker_id in self.latest:
            self.latest[marker_id] = position
            if dist(position, self._logged[marker_id]) > _MOVED:
                self._moved[marker_id] = None
            else:
                self._moved.pop(marker_id, None)
        elif marker_id in self._truth or self._unknown_ids < MOST_UNKNOWN_IDS:
            self._unknown_ids += marker_id not in self._truth
            self.latest[marker_id] = position
            self._log(time, marker_id)
        else:
            self._warn_once(Kind.TOO_MANY_IDS, time, report, MOST_UNKNOWN_IDS)

    def _log(self, time: float, marker_id: int) -> None:
        position = self.latest[marker_id]
        self._logged[marker_id], self._logged_at[marker_id] = position, time
        self._moved.pop(marker_id, None)
        values = {"aruco_id": marker_id, "position": _shown(position)}
        if truth := self._truth.get(marker_id):
            error, kind = dist(position, truth), _KINDS[self._settings.marker_type(marker_id)]
            finding = MarkerFinding(time, position=position, nearest=truth)
            finding = finding.measuring("distance from ground truth", error, None, "m")
            self._queue.add(kind, finding, **values, distance=round(error, 3))
        else:
            self._queue.add(Kind.NO_SUCH_MARKER, Finding(time, position=position), **values)

    def _warn_once(self, kind: Kind, time: float, report: Report, limit: int = 0) -> None:
        if kind not in self._warned:
            self._warned.add(kind)
            finding = MessageFinding(time, received=f"id {report.marker_id} at {report.position}")
            self._queue.add(kind, finding, count=limit)


def _shown(position: Point) -> list[float]:
    return [round(coordinate, 3) + 0.0 for coordinate in position]

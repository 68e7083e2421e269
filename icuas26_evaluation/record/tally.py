"""What the events alone say about a run. Hand corrections change these figures. Standard library only."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

from icuas26_evaluation.record.events import BREACHES, ENDING_CODES, Event


class _Spans:
    """Stretches of time in which something was so. The last may still be open."""

    def __init__(self) -> None:
        self._edges: list[float] = []

    def set(self, time: float, *, on: bool) -> None:
        if on != bool(len(self._edges) % 2):
            self._edges.append(time)

    def until(self, end: float) -> list[tuple[float, float]]:
        edges = [min(edge, end) for edge in [*self._edges, end]]
        return list(zip(edges[0::2], edges[1::2], strict=False))


class _JudgedTime:
    """Measures time with the gaps in judging left out."""

    def __init__(self, gaps: Sequence[Sequence[float]]) -> None:
        self._gaps = gaps
        self._starts = [start for start, _ in gaps]
        self._before = [0.0, *accumulate(end - start for start, end in gaps)]

    def between(self, start: float, end: float) -> float:
        return self._up_to(end) - self._up_to(start)

    def _up_to(self, time: float) -> float:
        begun = bisect_right(self._starts, time)
        return time - self._before[begun] + (max(self._gaps[begun - 1][1] - time, 0.0) if begun else 0.0)


class Tally:
    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.ending: Event | None = None
        self.breaches: list[Event] = []
        self.last_timestamp = 0.0
        self.too_late = 0
        self._outages = _Spans()
        self._agv_outages = _Spans()
        self._reports: dict[int, Event] = {}
        for event in events:
            self.add(event)

    def add(self, event: Event) -> None:
        code, time = event["code"], event["timestamp"]
        self.last_timestamp = time
        # After the machine's own ending there is only what a person added, at a time that may be an estimate.
        if self.ending and "ruling" in self.ending.get("evidence", {}):
            self.too_late += 1
        elif code in ENDING_CODES:
            self.ending = self.ending or event
        elif code in BREACHES:
            self.breaches.append(event)
        elif event["type"] == "connectivity":
            self._outages.set(time, on=code != "C3")
            self._agv_outages.set(time, on=code != "C3" and _cuts_off_agv(event))
        elif event["type"] == "aruco":
            self._reports[event["aruco_id"]] = event

    def connectivity(self, duration: float, gaps: Sequence[Sequence[float]], agv_from: float | None) -> dict[str, Any]:
        judged = _JudgedTime(gaps)
        outages = [(start, end, judged.between(start, end)) for start, end in self._outages.until(duration)]
        total = judged.between(0.0, duration)
        connected = max(total - sum(length for _, _, length in outages), 0.0)
        agv_time = None
        if agv_from is not None:
            spans = [(max(start, agv_from), max(end, agv_from)) for start, end in self._agv_outages.until(duration)]
            agv_time = round(max(judged.between(agv_from, duration) - sum(judged.between(*s) for s in spans), 0.0), 2)
        return {
            "judged_time": round(total, 2),
            "connected_time": round(connected, 2),
            "connected_share": round(connected / total, 4) if total > 0 else None,
            "agv_connected_time": agv_time,
            "outage_count": len(outages),
            "longest_outage": round(max((length for _, _, length in outages), default=0.0), 2),
            "outages": [{"start": start, "end": end, "duration": round(length, 2)} for start, end, length in outages],
        }

    def markers(self, target_ids: Iterable[int]) -> dict[str, Any]:
        found: dict[str, list[dict[str, Any]]] = {"A1": [], "A2": [], "A3": [], "A4": []}
        for marker_id, event in sorted(self._reports.items()):
            found[event["code"]].append({"id": marker_id, "error": event.get("distance"), "time": event["timestamp"]})
        errors = [each["error"] for each in found["A1"]]
        return {
            "targets_found": found["A1"],
            "targets_missed": sorted(set(target_ids) - {each["id"] for each in found["A1"]}),
            "mean_target_error": round(sum(errors) / len(errors), 3) if errors else None,
            "landing_markers_found": found["A2"],
            "decoys_reported": found["A3"],
            "unknown_ids_reported": found["A4"],
        }


def _cuts_off_agv(event: Event) -> bool:
    """A split added by hand has no evidence; it cuts the AGV off unless it names only UAVs."""
    cut_off = event.get("evidence", {}).get("cut_off") or event.get("agents") or ["AGV"]
    return "AGV" in cut_off or "base" in cut_off

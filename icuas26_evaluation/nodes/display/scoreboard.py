"""How the run stands, in words that anybody may read: the team's nodes get them too."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from math import ceil

from icuas26_evaluation.common.grouping import grouped
from icuas26_evaluation.common.text import printable, shortlist
from icuas26_evaluation.edges.clock import ClockReading
from icuas26_evaluation.nodes.display.secrecy import MOST_REPORTS, public_message
from icuas26_evaluation.nodes.display.standing import StandingVerdict
from icuas26_evaluation.nodes.display.stream_health import Stream
from icuas26_evaluation.record.events import Event, Kind, Tone
from icuas26_evaluation.record.evidence import Grade
from icuas26_evaluation.record.measured import SLOW_SIMULATOR
from icuas26_evaluation.record.verdict import Status
from icuas26_evaluation.referee.situation import Situation

LAST_EVENTS = 6
RECALL = "RETURN TO BASE"
_MOST_NAMES = 5
_NOTICEABLE_PAUSE = 1.0
_SO_FAR = {
    Status.VALID: "VALID so far",
    Status.VOID: "VOID",
    Status.NO_START: "No take-off yet",
    Status.REVIEW: "REVIEW so far",
}
_TONES = {
    Status.VALID: Tone.GOOD,
    Status.VOID: Tone.BAD,
    Status.NO_START: Tone.PLAIN,
    Status.REVIEW: Tone.WARN,
}


@dataclass(frozen=True)
class Line:
    """Text, and how to show it."""

    text: str
    tone: Tone = Tone.PLAIN


@dataclass(frozen=True)
class Scoreboard:
    """One moment of a run. It has no score, since that would tell how good the reports are."""

    team: str
    time: float | None = None
    """Run time; None before time zero."""
    standing: StandingVerdict = field(default_factory=StandingVerdict)
    hearing: bool = True
    """False while the edge evaluator does not answer."""
    cut_off: tuple[str, ...] = ()
    outage_left: float | None = None
    """Seconds until C4; None while the network is connected."""
    recall: bool = False
    """Whether the UAVs are being called home."""
    alerts: tuple[Line, ...] = ()
    events: tuple[str, ...] = ()

    @property
    def clock(self) -> str:
        """Minutes and seconds."""
        return "--:--" if self.time is None else _minutes_and_seconds(self.time)

    @property
    def verdict(self) -> Line:
        """The standing verdict or, after the end, the final one."""
        if self.time is None:
            return Line("Not started")
        status = self.standing.status
        final = f"Final: {status.upper().replace('_', ' ')}"
        return Line(final if self.standing.final else _SO_FAR[status], _TONES[status])

    @property
    def network(self) -> Line:
        """Connected, or who is cut off and for how much longer that may last."""
        if self.standing.final:
            return Line("The run has ended")
        if not self.hearing:
            return Line("The edge evaluator does not answer", Tone.BAD)
        if self.time is None:
            return Line("Waiting for the UAVs' poses")
        if self.outage_left is None:
            return Line("Connected", Tone.PLAIN if self.recall else Tone.GOOD)
        who = f"Cut off: {shortlist(self.cut_off, _MOST_NAMES)}" if self.cut_off else "Disconnected"
        return Line(f"{who}. C4 in {ceil(self.outage_left)} s", Tone.WARN)


class LastEvents:
    """The newest lines of the log, less their secrets."""

    def __init__(self) -> None:
        self._lines: deque[tuple[str, str]] = deque(maxlen=LAST_EVENTS)
        """Each with the UAV whose X1 it is, if it is one."""
        self._reports = 0

    def add(self, events: Iterable[Event], situation: Situation | None) -> None:
        """Reports are shown as the team sent them, since their events give the true ids away."""
        if situation and situation.time is not None and self._reports < len(situation.reported):
            clock = _minutes_and_seconds(situation.time)
            for marker_id in islice(situation.reported, self._reports, MOST_REPORTS):
                self._reports += 1
                self._lines.append((f"{clock} Marker ID {marker_id} reported.", ""))
        for event in events:
            if message := public_message(event):
                clock = _minutes_and_seconds(event.timestamp)
                collided = str(event.agents[0]) if event.kind is Kind.COLLISION else ""
                text = printable(message.strip("_"))
                self._lines.append((f"{clock} {event.code} {text}", collided))

    def lines(self, x1_grades: Mapping[str, Grade]) -> tuple[str, ...]:
        """Oldest first. An X1 has its present grade, which may have changed since it was logged."""
        return tuple(
            f"{line} Grade: {x1_grades[uav]}." if uav in x1_grades else line
            for line, uav in self._lines
        )


def flight_alerts(standing: StandingVerdict, situation: Situation | None) -> Iterator[Line]:
    """What the room should know of the UAVs, the most urgent first."""
    if situation and situation.wrecks:
        yield Line(f"Crashed: {shortlist(situation.wrecks, _MOST_NAMES)}", Tone.BAD)
    if standing.touches:
        yield Line(f"Touches: {standing.touches}", Tone.WARN)


def input_alerts(streams: Sequence[Stream], clock: ClockReading) -> Iterator[Line]:
    """What is wrong with the simulator or the streams. A pause explains every silence."""
    if clock.paused_for >= _NOTICEABLE_PAUSE:
        yield Line("The simulator is paused", Tone.WARN)
        return
    if clock.running and clock.rate < SLOW_SIMULATOR:
        yield Line(f"Simulator at {clock.rate:.1f} of real time", Tone.WARN)
    troubled = [stream for stream in streams if stream.in_trouble]
    for content, alike in grouped(troubled, lambda stream: stream.content).items():
        agents = shortlist([stream.agent for stream in alike], _MOST_NAMES)
        yield Line(f"No {content}: {agents}", Tone.WARN)


def _minutes_and_seconds(time: float) -> str:
    minutes, seconds = divmod(int(time), 60)
    return f"{minutes:02}:{seconds:02}"

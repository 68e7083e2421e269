"""The verdict and the headline figures, in words that need no manual."""

from dataclasses import dataclass

from icuas26_evaluation.common.text import counted
from icuas26_evaluation.record.events import Tone
from icuas26_evaluation.record.jury import Decision
from icuas26_evaluation.record.run import Run
from icuas26_evaluation.record.summary import Summary
from icuas26_evaluation.record.verdict import Status

NOT_CHECKED = "not checked"
_STATUSES = {
    Status.VALID: ("Valid", Tone.GOOD, "This run counts."),
    Status.VOID: ("Void", Tone.BAD, "This run does not count."),
    Status.NO_START: ("No start", Tone.PLAIN, "There is no flight to count."),
    Status.REVIEW: (
        "Under review",
        Tone.WARN,
        "Part of the flight went unseen. It counts only if the jury upholds it.",
    ),
}
_ANNULLED = "Annulled", Tone.PLAIN, "This run does not count, through no fault of the team's."
_ENDINGS = {
    "M2": "The team ended the run after {}.",
    "M1": "Time ran out after {}.",
    "M4": "The referee stopped waiting after {}.",
    "M5": "The simulator stopped or restarted after {}, which ended the run.",
}
"""The verdict's own notes speak of the other endings."""


@dataclass(frozen=True)
class VerdictWords:
    """How a run stands."""

    title: str
    tone: Tone
    meaning: str
    ending: str
    ruling: Decision | None
    """The one that set the status, if the jury did."""
    machine_said: str | None
    """The machine's own verdict, where people have changed it."""
    all_checked: bool


@dataclass(frozen=True)
class KeyFigure:
    """A headline number, and what it is a number of."""

    value: str
    label: str


def verdict_words(run: Run, *, what_if: bool = False) -> VerdictWords:
    """A what-if counts in no case, and says so."""
    verdict, summary = run.verdict, run.summary
    title, tone, meaning = _ANNULLED if verdict.annulled else _STATUSES[verdict.status]
    duration = f"{summary.duration:.1f}\N{NO-BREAK SPACE}s"
    ending = _ENDINGS.get(summary.ended_by or "", "It lasted {}.").format(duration)
    machine_said = _STATUSES[verdict.machine_status][0]
    is_known = run.whole and run.header.arena and summary.uavs and summary.blind_spots is not None
    return VerdictWords(
        title,
        tone,
        "This is how it would stand under the changed rules." if what_if else meaning,
        ending,
        run.jury.on_status if verdict.ruled else None,
        machine_said.lower() if machine_said != title else None,
        all_checked=bool(is_known) and not (verdict.unchecked or verdict.unseen),
    )


def has_ground_truth(run: Run) -> bool:
    """Whether it is known which markers there were to find."""
    return bool(run.header.arena and run.header.arena.marker_count)


def figures(run: Run) -> list[KeyFigure]:
    """What was not checked never reads as a success."""
    mission_time = f"{run.summary.mission.mission_time:.0f}\N{NO-BREAK SPACE}s"
    return [_targets(run), _connected(run.summary), KeyFigure(mission_time, "of mission time")]


def _targets(run: Run) -> KeyFigure:
    found, missed = len(run.summary.markers.targets_found), len(run.summary.markers.targets_missed)
    if has_ground_truth(run):
        return KeyFigure(f"{found} of {found + missed}", "targets found")
    if found:
        return KeyFigure(str(found), "targets reported")
    return KeyFigure(NOT_CHECKED, "targets: no ground truth")


def _connected(summary: Summary) -> KeyFigure:
    share = summary.connectivity.connected_share
    if share is None or summary.agv_heard_at is None:
        return KeyFigure(NOT_CHECKED, "AGV's link: no AGV heard" if summary.uavs else "AGV's link")
    if summary.connectivity.outage_count:
        share = min(share, 0.999)  # one short outage must not round up to all of the time
    whole = "the judged time" if summary.gaps else "the run"
    return KeyFigure(f"{100 * share:.1f}\N{NO-BREAK SPACE}%", f"of {whole} connected")


def network_remark(run: Run) -> str:
    """The outages in a few words, and what they leave out."""
    summary, count = run.summary, run.summary.connectivity.outage_count
    outages = f"{counted(count, 'outage')}, the longest {summary.connectivity.longest_outage:.1f} s"
    remarks = [outages if count else "no outage"]
    if summary.uavs and summary.agv_heard_at is None:
        remarks.append("between the UAVs and the base only, as no AGV was heard")
    if summary.gaps:
        remarks.append("grey was not judged")
    return "; ".join(remarks)

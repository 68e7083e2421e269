"""The jury's work on a run, in sentences."""

from collections.abc import Iterator

from icuas26_evaluation.record.jury import Ruling
from icuas26_evaluation.record.run import Run


def jury_lines(run: Run) -> list[str]:
    """Every ruling with its reason, also those that are not in force, and the machine's own verdict."""
    lines = [
        *_decisions(run),
        *map(_correction, run.rulings),
        *lapse_lines(run),
        *(f"Undone on {_shown(each.why)}. {_correction(each.ruling)}" for each in run.jury.withdrawn),
    ]
    if run.rulings or run.verdict.ruled:
        lines.append(f"The machine's own verdict: {run.verdict.machine_status.replace('_', ' ')}.")
    return lines


def lapse_lines(run: Run) -> list[str]:
    """The rulings that no longer apply to this judging of the flight, and why."""
    lines = [f"No longer applies, as {each.why}. {_correction(each.ruling)}" for each in run.jury.lapsed]
    upheld = run.jury.on_status
    if upheld and (overlooked := upheld.overlooks(run.verdict.reasons)):
        number = run.jury.decisions.index(upheld) + 1
        lines.append(f"Ruling {number} no longer applies, as it upheld the run without this call: {overlooked[0]}")
    return lines


def _decisions(run: Run) -> Iterator[str]:
    for number, decision in enumerate(run.jury.decisions, start=1):
        ruled = f"{decision.text}. Reason: {decision.reason}"
        if withdrawal := decision.withdrawal:
            yield f"Ruling {number} was withdrawn on {_shown(withdrawal.made_at)}. Reason: {withdrawal.reason}"
            yield f"Ruling {number}, of {_shown(decision.made_at)}, had been: {ruled}"
        else:
            yield f"Ruling {number}, of {_shown(decision.made_at)}: {ruled}"


def _correction(ruling: Ruling) -> str:
    now = f"  ->  {ruling.event.line}" if ruling.event and ruling.original else ""
    return f"{ruling.action.capitalize()}: {ruling.line}{now}"


def _shown(time: str) -> str:
    return f"{time[:10]} {time[11:16]} UTC"

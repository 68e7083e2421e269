"""The jury's work on a run, in sentences."""

from collections.abc import Iterator

from icuas26_evaluation.record.jury import Ruling
from icuas26_evaluation.record.run import Run


def jury_lines(run: Run) -> list[str]:
    """Every ruling with its reason, also those not in force, and the machine's own verdict."""
    lines = [*_decisions(run), *map(_correction, run.rulings), *lapse_lines(run)]
    undone = run.jury.withdrawn
    lines += [f"Undone on {_shown(old.why)}. {_correction(old.ruling)}" for old in undone]
    if run.rulings or run.verdict.ruled:
        lines.append(f"The machine's own verdict: {run.verdict.machine_status.replace('_', ' ')}.")
    return lines


def lapse_lines(run: Run) -> list[str]:
    """The rulings that no longer apply to this judging of the flight, and why."""
    lines = [
        f"No longer applies, as {lapsed.why}. {_correction(lapsed.ruling)}"
        for lapsed in run.jury.lapsed
    ]
    upheld = run.jury.on_status
    if upheld and (overlooked := upheld.overlooks(run.verdict.reasons)):
        number = run.jury.decisions.index(upheld) + 1
        why = f"it upheld the run without this call: {overlooked[0]}"
        lines.append(f"Ruling {number} no longer applies, as {why}")
    return lines


def _decisions(run: Run) -> Iterator[str]:
    for number, decision in enumerate(run.jury.decisions, start=1):
        name = f"Ruling {number}, of {_shown(decision.made_at)}"
        ruled = f"{decision.text}. Reason: {decision.reason}"
        if withdrawal := decision.withdrawal:
            when = _shown(withdrawal.made_at)
            yield f"Ruling {number} was withdrawn on {when}. Reason: {withdrawal.reason}"
            yield f"{name}, had been: {ruled}"
        else:
            yield f"{name}: {ruled}"


def _correction(ruling: Ruling) -> str:
    now = f"  ->  {ruling.event.line}" if ruling.event and ruling.original else ""
    return f"{ruling.action.capitalize()}: {ruling.line}{now}"


def _shown(time: str) -> str:
    return f"{time[:10]} {time[11:16]} UTC"

"""A policy on many slots: the batch, its folder, and the report."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from icuas26_evaluation.batch import Cause, Failed, Job, Journal, run_batch
from icuas26_evaluation.batch.digests import digest_of
from icuas26_evaluation.common.codec import decode, encode
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import write_file
from icuas26_evaluation.common.grouping import grouped
from icuas26_evaluation.common.text import counted, printable
from icuas26_evaluation.rulebooks.autopilot.bench.checkout import Checkout
from icuas26_evaluation.rulebooks.autopilot.bench.flying import (
    SURROUNDINGS,
    FlownSlot,
    SeededFlight,
    fly,
)
from icuas26_evaluation.rulebooks.autopilot.bench.picture import draw_seeded_flight
from icuas26_evaluation.rulebooks.autopilot.bench.policy import check_policy
from icuas26_evaluation.rulebooks.autopilot.bench.slots import (
    BENCHMARK_SLOTS,
    SCREENING_SLOTS,
    Slot,
)
from icuas26_evaluation.rulebooks.autopilot.bench.submission import (
    RESULTS_MARKER,
    read_submission,
    submission_root,
    unpack,
)
from icuas26_evaluation.rulebooks.autopilot.summary import ScoredFlights
from icuas26_evaluation.rulebooks.output import strict_json

# For a simulator that hangs. 3,000 steps at the full budget take half of it.
_MAX_FLIGHT_SECONDS = 3600.0


@dataclass(frozen=True)
class BenchRequest:
    """What to fly, and where."""

    policy: Path
    checkout: Checkout
    slots: Sequence[Slot]
    out: Path
    champion: float | None
    worst: int
    speed_factor: float
    workers: int | None
    scheduler: str | None


@dataclass(frozen=True)
class BenchReport:
    """The flights' scores, with the worst first in `worst`."""

    scores: ScoredFlights
    worst: Sequence[SeededFlight]
    swarm_version: str
    folder: Path
    notes: Sequence[str]

    def as_json(self) -> dict[str, object]:
        """That of `autopilot` for many flights, and a few keys more."""
        return self.scores.as_json() | {
            "worst": [flight.as_json() for flight in self.worst],
            "swarm_version": self.swarm_version,
            "folder": str(self.folder),
            "notes": self.notes,
        }

    def text(self) -> str:
        """The worst seeds come first, so that the scores stay in view."""
        outcomes = Counter(flight.outcome for flight in self.scores.flights).most_common()
        counts = ", ".join(f"{count} {outcome}" for outcome, count in outcomes)
        paragraphs = (
            ["The worst seeds:", *(flight.text() for flight in self.worst)] if self.worst else []
        )
        closing_lines = [
            f"Outcomes: {counts or 'none'}.",
            *(f"note: {note}" for note in self.notes),
            f"Flown in Swarm {self.swarm_version}. The files are in {self.folder}",
        ]
        return "\n\n".join(
            [*paragraphs, self.scores.text(), "\n".join(map(printable, closing_lines))]
        )


def run_benchmark(request: BenchRequest) -> BenchReport:
    """Checks what is quick to check, then flies the slots that an earlier run has not."""
    checkout = request.checkout
    files, notes = read_submission(request.policy, checkout.allowed_libraries())
    notes += checkout.notes + ([] if request.scheduler else checkout.check_libraries())

    # Another policy gets another folder, so no result replaces one that cannot be flown again.
    name = re.sub(r"\W+", "_", submission_root(request.policy).resolve().stem)[:40]
    folder = (
        request.out / f"{name}_{digest_of((files, checkout.version, request.speed_factor))[:10]}"
    )
    write_file(folder / RESULTS_MARKER, b"")
    unpack(files, folder / "policy")
    check_policy(folder / "policy", request.policy, request.speed_factor)

    work = partial(fly, checkout, (folder / "policy").resolve(), request.speed_factor)
    jobs = [Job(slot.name, partial(work, slot)) for slot in request.slots]
    journal = Journal(
        folder / "journal.jsonl",
        lambda flown: encode(flown.scored),
        partial(_resumed, folder),
        checkout.code(),
    )
    flights, errors = _fly_all(jobs, journal, request, folder)

    worst = [_with_picture(flight, folder) for flight in _worst(flights, request.worst)]
    pictured = {flight.slot: flight for flight in worst}
    scores = ScoredFlights(
        [pictured.get(flight.slot, flight) for flight in flights], errors, request.champion
    )
    report = BenchReport(
        scores, worst, checkout.version, folder, notes + _warnings(flights, request)
    )
    write_file(folder / "results.json", strict_json(report.as_json()).encode())
    return report


def _fly_all(
    jobs: list[Job[FlownSlot]], journal: Journal[FlownSlot], request: BenchRequest, folder: Path
) -> tuple[list[SeededFlight], list[str]]:
    """The flights in the order of their slots, and the faults of the simulator."""
    flights, errors = [], []
    limit = _MAX_FLIGHT_SECONDS * max(request.speed_factor, 1)
    batch = run_batch(
        jobs,
        title="Flying",
        workers=request.workers,
        time_limit=limit,
        journal=journal,
        scheduler=request.scheduler,
    )
    with closing(batch):
        for result in batch:
            stem = folder / "flights" / result.key
            if isinstance(result, Failed):
                if result.cause is Cause.REFUSED:
                    raise InputError(result.message)
                write_file(stem.with_suffix(".log"), result.printed.encode())
                errors.append(f"{stem}.log: the simulator failed: {result.message}")
                continue
            if not result.resumed:
                _save(result.value, stem)
            flights.append(replace(result.value.scored, flight=f"{stem}.csv"))
    return sorted(flights, key=lambda flight: flight.slot), sorted(errors)


def _save(flown: FlownSlot, stem: Path) -> None:
    write_file(stem.with_suffix(".csv"), flown.rows)
    write_file(stem.with_suffix(SURROUNDINGS), flown.surroundings)
    log = stem.with_suffix(".log")
    if flown.printed or log.exists():
        write_file(log, flown.printed)


def _resumed(folder: Path, entry: object) -> FlownSlot:
    scored = decode(SeededFlight, entry, "flight")
    for suffix in (".csv", SURROUNDINGS):
        # This raises if the file is gone, and the slot is then flown again.
        (folder / "flights" / scored.flight).with_suffix(suffix).stat()
    return FlownSlot(scored)


def _worst(flights: Sequence[SeededFlight], count: int) -> list[SeededFlight]:
    """All failures score alike, so among equals each map and outcome gets its turn."""
    kinds = grouped(
        flights, lambda flight: (flight.terms.score, flight.environment, flight.outcome)
    )
    turns = {flight.slot: turn for alike in kinds.values() for turn, flight in enumerate(alike)}
    return sorted(flights, key=lambda flight: (flight.terms.score, turns[flight.slot]))[:count]


def _with_picture(flight: SeededFlight, folder: Path) -> SeededFlight:
    picture = folder / "pictures" / f"{Path(flight.flight).stem}.svg"
    write_file(picture, draw_seeded_flight(flight).encode())
    return replace(flight, picture=str(picture))


def _warnings(flights: Sequence[SeededFlight], request: BenchRequest) -> list[str]:
    notes = []
    if request.champion is not None and len(request.slots) < SCREENING_SLOTS + BENCHMARK_SLOTS:
        notes.append(
            f"the champion's score is over 1,100 seeds, and this one over {len(request.slots)}"
        )
    if struck := sum(flight.strikes > 0 for flight in flights):
        advice = "on a slow or busy machine, raise --speed-factor"
        notes.append(f"{counted(struck, 'flight')} had strikes; {advice}")
    return notes

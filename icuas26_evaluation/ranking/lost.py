"""Runs that have no log. Each still fills one of its team's places, with zero."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from icuas26_evaluation import __version__
from icuas26_evaluation.jury.apply import decisions_in
from icuas26_evaluation.jury.entries import Decided
from icuas26_evaluation.jury.ledger_file import absolute
from icuas26_evaluation.ranking.flights import FlightLogs
from icuas26_evaluation.ranking.reading import Results, RuledLog
from icuas26_evaluation.record.header import Header
from icuas26_evaluation.record.jury import NO_JURY, Jury
from icuas26_evaluation.record.measured import Measured
from icuas26_evaluation.record.run import conclude
from icuas26_evaluation.record.run_status import PlayState
from icuas26_evaluation.record.verdict import Status
from icuas26_evaluation.settings.layers import stored
from icuas26_evaluation.settings.schema import PARAMETERS


def lost_flights(results: Results, flights: Sequence[FlightLogs]) -> Iterator[RuledLog]:
    """Those that the ledger knows in this folder, and of which no log that counts is left."""
    ledger, folder = results.ledger, absolute(results.folder)
    present = {found.flight for found in flights if found.counted}
    for flight in dict.fromkeys(ledger.flight_of(capture) for capture in list(ledger.logs)):
        logs = [log for log in ledger.logs_of(flight) if log.conditions]
        if not logs or flight in present or flight.spans or flight.is_split:
            continue
        paths = [absolute(results.root / log.path) for log in logs]
        inside = [path for path in paths if folder in path.parents]
        if not inside or any(path.exists() for path in paths if path not in inside):
            continue
        flown = logs[0].conditions or {}
        settings = stored({name: flown[name] for name in flown if name in PARAMETERS}, inside[0])
        header = Header(
            __version__,
            logs[0].team,
            settings.world,
            settings.mode,
            settings.uavs,
            "",
            flight=logs[0].flight,
            settings=flown,
        )
        rulings = ledger.rulings_on(flight)
        jury = Jury(decisions_in(rulings))
        knowing = [r.id for r in rulings if isinstance(r, Decided) and r.without_log]
        path = results.folder / inside[0].relative_to(folder)
        stand_in = _stand_in(results, path, header, "its log is lost or damaged", jury)
        if not stand_in.run.verdict.annulled:
            is_settled = any(decision.made_at in knowing for decision in jury.standing)
            yield replace(stand_in, awaits_jury=not is_settled)


def lost_episodes(results: Results) -> Iterator[RuledLog]:
    """Those of `bench` in which the algorithm failed, or whose log is gone."""
    for folder, episode in results.unplayed.items():
        if episode.state is not PlayState.NOT_PLAYED:
            yield _stand_in(results, folder, episode.header, episode.why or "it left no log")


def _stand_in(
    results: Results, path: Path, header: Header, why: str, jury: Jury = NO_JURY
) -> RuledLog:
    """It is taken to be in the same arena as the other runs in its world."""
    others = (log.run.header for log in results.logs if log.run.header.world == header.world)
    arena = next(others, header)
    header = replace(header, world_files=arena.world_files, layout=arena.layout)
    run = conclude(header, (), Measured(), jury=jury)
    run = replace(run, verdict=replace(run.verdict, status=Status.VOID, valid=False))
    return RuledLog(path, str(path.relative_to(results.folder)), run, lost=why)

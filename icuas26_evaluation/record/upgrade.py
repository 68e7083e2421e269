"""What older releases left unsaid in a log or a recording, filled in once as it is loaded."""

from dataclasses import replace
from fnmatch import fnmatch

from icuas26_evaluation.record.header import FlightFile, Header, RecordingHash
from icuas26_evaluation.record.jury import Ruling


def upgraded_header(header: Header) -> Header:
    """Before 3.0.0 only `source` named a parent recording, and in 1.0.0 also a bag."""
    if header.judged_at or header.source == "live":
        return header
    if fnmatch(header.source, "log_*.mcap"):
        return replace(header, parent=RecordingHash(header.source, "", 0))
    if header.release[:1] == (1,):
        return replace(header, flight_file=FlightFile(header.source, None))
    return header


def upgraded_ruling(ruling: Ruling) -> Ruling:
    """Format 1 gave a hand correction no id. This one sorts before any that is a time."""
    return ruling if ruling.id else replace(ruling, id=f"- {ruling.line}")

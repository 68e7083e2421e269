"""A flight that is judged again keeps what the jury ruled on it."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import replace_file
from icuas26_evaluation.common.text import printable
from icuas26_evaluation.jury.merging import with_rulings_of
from icuas26_evaluation.jury.nearby import ruled_siblings
from icuas26_evaluation.jury.unsynced import unsynced_warning
from icuas26_evaluation.record.json_log import load_run, run_json
from icuas26_evaluation.record.jury_text import lapse_lines
from icuas26_evaluation.record.run import Run


def carry_over(run: Run, source: Path, written: Mapping[str, Path]) -> tuple[Run, list[str]]:
    """The run with its flight's rulings, and remarks for the user. The files in `written` are brought in line."""
    out = [folder for path in written.values() for folder in (path.parent, path.parent.parent)]
    siblings = ruled_siblings(run, dict.fromkeys([source.absolute().parent, source.resolve().parent, *out]))
    remarks = list(_left_behind(source))
    for path in [path for path, sibling in siblings.items() if _is_a_copy(path, sibling.run, written)]:
        del siblings[path]
        remarks.append(
            f"Warning: {path} is a copy beside the recording's own log, so its rulings are not carried over."
        )
    if siblings:
        run = with_rulings_of(run, list(siblings.values()))
        _write(run, written)
        lapsed = lapse_lines(run)
        count = len(run.rulings) + len(run.jury.lapsed) + len(run.jury.standing)
        if count:
            fate = f", of which {len(lapsed)} no longer appl{'y' if lapsed[1:] else 'ies'}" if lapsed else ""
            origins = ", ".join(map(str, siblings))
            remarks.append(f"Carried over {count} ruling{'s' * (count > 1)}{fate}, from {origins}")
    return run, list(map(printable, remarks))


def _is_a_copy(path: Path, run: Run, written: Mapping[str, Path]) -> bool:
    """A log under another name, beside the one that the referee wrote, may be someone's trial."""
    own = path.parent / f"{Path(run.header.recording.file).stem}.json" if run.header.recording else path
    is_new = own in map(Path.resolve, written.values())  # it took the name that a renamed log had left free
    return own != path and own.is_file() and not is_new and not path.with_suffix(".mcap").is_file()


def _left_behind(source: Path) -> Iterator[str]:
    """What the jury did, or may have done, to the recording's own log, and cannot be carried over."""
    log = source.absolute().parent / f"{source.stem}.json"
    if not (log.is_file() and log.with_suffix(".txt").is_file()):
        return
    try:
        run = load_run(log)
    except InputError as error:
        yield f"Warning: no rulings could be carried over from {error}"
        return
    if not run.whole:
        yield f"Warning: no rulings could be carried over from {log}, which is cut short."
    elif warning := unsynced_warning(log, run):
        yield f"Warning: edits that are not synced are not carried over. {warning}"


def _write(run: Run, written: Mapping[str, Path]) -> None:
    contents = {".json": run_json(run), ".txt": "".join(f"{event.line}\n" for event in run.events)}
    for path in written.values():
        try:
            if path.suffix in contents:
                replace_file(path, contents[path.suffix].encode())
        except OSError as error:  # noqa: PERF203
            raise InputError(f"{path}: the flight's rulings cannot be written: {error.strerror}") from error

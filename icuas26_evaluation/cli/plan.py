"""`icuas26-eval plan`: a draft of `contest.yaml`."""

import argparse
import os
from pathlib import Path

from icuas26_evaluation.cli.options import add_scoring, add_settings_options, given_settings
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.common.files import writing
from icuas26_evaluation.common.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path, help="the results folder")
    add_settings_options(parser)
    add_scoring(parser)


def run(arguments: argparse.Namespace) -> int:
    from icuas26_evaluation.jury.results_folder import open_results
    from icuas26_evaluation.ranking.plan import PLAN
    from icuas26_evaluation.ranking.plan_draft import draft_from_runs, draft_from_settings
    from icuas26_evaluation.ranking.scoring_file import read_scoring
    from icuas26_evaluation.ranking.standings import rank_folder
    from icuas26_evaluation.settings.layers import resolve

    folder, path = arguments.folder, arguments.folder / PLAN
    settings = resolve(arguments.params, os.environ, given_settings(arguments)).settings
    scoring = read_scoring(arguments.scoring or settings.scoring_file)
    if os.path.lexists(path):
        raise InputError(f"{path}: exists; edit it, or move it away to get a new draft")
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    with open_results(folder) as results:
        results.start()
        results.save()
        contents = results.scan(folder)
        for ledger in contents.ledgers:
            if results.name_of(ledger.parent) in results.ledger.included:
                results.merge(ledger)
                print(printable(f"{ledger.parent} is now part of this results folder."))
    has_runs = any(not log.run.header.practice for log in contents.logs)
    standings = rank_folder(folder, arguments.scoring) if has_runs else None
    if standings and standings.scenarios:
        draft = draft_from_runs(standings)
    else:
        draft = draft_from_settings(settings, scoring)
    with writing(path):
        path.write_text(draft, encoding="utf-8", errors="backslashreplace")
    print(printable(f"Drafted {path}. Check its teams, scenarios and runs."))
    return 0

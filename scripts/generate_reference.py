#!/usr/bin/env python3
"""Rewrite the parts of docs/reference that come from the code.

Such a part stands between the lines `<!--generated:NAME-->` and `<!--end-->`.
"""

import argparse
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from icuas26_evaluation.cli.main import COMMANDS, add_command
from icuas26_evaluation.practice.settings import ALL_PARAMETERS, setting_text
from icuas26_evaluation.record.events import Kind
from icuas26_evaluation.settings.layers import VARIABLES
from icuas26_evaluation.settings.parameter import Parameter
from icuas26_evaluation.settings.schema import PARAMETERS

REFERENCE = Path(__file__).resolve().parents[1] / "docs" / "reference"
_PART = re.compile(r"(<!--generated:(\w+)-->\n).*?(<!--end-->)", re.DOTALL)


def code(words: Iterable[str]) -> str:
    return ", ".join(f"`{word}`" for word in words)


def events() -> Iterator[str]:
    for event_type in dict.fromkeys(kind.type for kind in Kind):
        yield f"\n## `{event_type}`\n"
        for kind in Kind:
            if kind.type == event_type:
                keys = f" ({code(kind.json_keys)})" if kind.json_keys else ""
                yield f"- {kind.code}: `{kind.template}`{keys}"


def settings(parameters: Mapping[str, Parameter]) -> Iterator[str]:
    yield "| Name | Default | Allowed | Meaning |\n|---|---|---|---|"
    for name, parameter in parameters.items():
        default = setting_text(None if parameter.default in ("", ()) else parameter.default)
        allowed = ", ".join(parameter.choices) or parameter.kind
        if parameter.kind == "flag":
            default, allowed = default.lower(), "true, false"
        elif parameter.high:
            allowed = f"{parameter.low:.7g} to {parameter.high:.7g} {parameter.unit}".strip()
        yield f"| `{name}` | {default} | {allowed} | {parameter.description} |"


def variables() -> Iterator[str]:
    for variable, name in VARIABLES.items():
        yield f"- `{variable}` sets `{name}`."


def parsers() -> Iterator[argparse.ArgumentParser]:
    for name, summary in COMMANDS.items():
        parser = argparse.ArgumentParser(name, description=summary)
        add_command(name, parser)
        nested = [
            action for action in parser._actions if isinstance(action, argparse._SubParsersAction)
        ]
        yield from nested[0].choices.values() if nested else [parser]


def commands() -> Iterator[str]:
    """An option is described where it first appears. Later commands only name it."""
    described = {"show this help message and exit"}
    for parser in parsers():
        summary = str(parser.description)
        yield f"\n## `{parser.prog}`\n\n{summary[0].upper()}{summary[1:]}.\n"
        repeated: list[str] = []
        formatter = parser._get_formatter()
        for action in parser._actions:
            text = formatter._expand_help(action) if action.help else ""
            if text not in described or not action.option_strings:
                described.add(text)
                usage = formatter._format_action_invocation(action)
                yield f"- `{usage}`: {text}" if text else f"- `{usage}`"
            elif action.dest != "help":
                repeated += action.option_strings
        if repeated:
            yield f"- As above: {code(repeated)}"


def current(page: str) -> str:
    """The page's text, with its generated parts made anew."""
    simulator = {name: value for name, value in ALL_PARAMETERS.items() if name not in PARAMETERS}
    parts = {
        "events": events(),
        "variables": variables(),
        "referee": settings(PARAMETERS),
        "simulator": settings(simulator),
        "commands": commands(),
    }
    return _PART.sub(lambda found: found[1] + "\n".join([*parts[found[2]], "", found[3]]), page)


if __name__ == "__main__":
    for path in REFERENCE.glob("*.md"):
        path.write_text(current(path.read_text()))

"""docs/how-to/checklist.md in simulation, played past the core at the pace of its commands."""

import re

from support.flights import Flight
from support.paths import REPO

PAGE = (REPO / "docs/how-to/checklist.md").read_text().partition("## On hardware")[0]


def obey(flight, command, *words):
    if command == "pose":
        flight.at[words[0]] = tuple(map(float, words[1:]))
    elif command == "agv":
        flight.at["AGV"] = (*map(float, words), 0.5)
    elif command == "battery":
        flight.battery[words[0]] = float(words[1])
    elif command == "report":
        flight.report(int(words[0]), (1.0, 1.0, 1.0))
    else:
        assert command == "done_flag"
        flight.mission_done()


def test_each_row_gives_its_call():
    launch = PAGE.split("```")[1]
    settings = {name: float(value) for name, value in re.findall(r"(\w+):=(\d+)", launch)}
    flight = Flight(int(settings.pop("num_robots")), world="pillars_1", **settings)
    rows = re.findall(r"^\|.*\| `(.*)` \| `(.*)` \|$", PAGE, re.MULTILINE)
    assert len(rows) > 15
    for commands, shown in rows:
        flight.events.clear()
        for command in commands.split("; "):
            obey(flight, *command.split())
        for _ in range(4):  # a pose each second
            flight.silent = set(flight.at)
            flight.wait(0.9)
            flight.silent = set()
            flight.wait(0.1)
        assert shown.strip("[]") in flight.codes or not shown.startswith("["), commands

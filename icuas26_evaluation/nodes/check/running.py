"""Our nodes that are on the ROS graph already."""

from collections.abc import Iterable
from dataclasses import dataclass

from icuas26_evaluation.common.text import printable
from icuas26_evaluation.nodes.check.rows import CheckRow
from icuas26_evaluation.nodes.launch_plan import REFEREE

LONGEST_VALUE = 80
COLUMNS = ("Running", "Team", "Process")


@dataclass(frozen=True, order=True)
class RunningNode:
    """One of our nodes, as it names itself."""

    executable: str
    team: str
    process: str
    launch: str
    """The process id of the launch that started it; empty if none did."""
    host: str

    def __str__(self) -> str:
        return f"{self.executable} of team {self.team}, process {self.process} on {self.host}"


def check_running(nodes: Iterable[RunningNode], team: str) -> list[CheckRow]:
    """A row for each node. One referee of this team may be this run's; any other is a problem."""
    running = sorted(set(nodes))
    referees = [node for node in running if node.executable == REFEREE]
    our_team = printable(team)[:LONGEST_VALUE]
    rows = []
    for node in running:
        problem = ""
        if node in referees and (len(referees) > 1 or node.team != our_team):
            advice = f"unless it is this run's, stop it: kill {node.process}"
            problem = f"a referee is running already ({node}); {advice}"
        details = (node.team, f"{node.process} on {node.host}")
        rows.append(CheckRow(node.executable, details, problem))
    return rows

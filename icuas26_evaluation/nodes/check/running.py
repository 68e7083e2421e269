"""Our nodes that are on the ROS graph already."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass

from icuas26_evaluation.common.text import printable
from icuas26_evaluation.nodes.check.rows import CheckRow

LONGEST_VALUE = 80
COLUMNS = ("Running", "Team", "Process")
SAFETY, EDGES, REFEREE = "hardware_safety_node", "edge_evaluator_node", "eval_node"


@dataclass(frozen=True)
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
    """A row for each node. One referee of this team may be this run's; any other would log its flight too."""
    running = sorted(set(nodes), key=astuple)
    referees = [node for node in running if node.executable == REFEREE]
    rows = []
    for node in running:
        is_stray = node in referees and (len(referees) > 1 or node.team != printable(team)[:LONGEST_VALUE])
        problem = f"a referee is running already ({node}); unless it is this run's, stop it: kill {node.process}"
        details = (node.team, f"{node.process} on {node.host}")
        rows.append(CheckRow(node.executable, details, problem if is_stray else ""))
    return rows

from icuas26_evaluation.nodes.check.running import RunningNode, check_running
from icuas26_evaluation.nodes.launch_plan import REFEREE, SAFETY


def problems(*nodes):
    running = [
        RunningNode(name, team, str(process), "", "host")
        for process, (name, team) in enumerate(nodes)
    ]
    return [bool(row.problem) for row in check_running(running * 2, "Aeras")]


def test_only_a_single_referee_of_this_team_may_be_running():
    assert problems((REFEREE, "Aeras"), (SAFETY, "Borealis")) == [False, False]
    assert problems((REFEREE, "Borealis")) == [True]
    assert problems((REFEREE, "Aeras"), (REFEREE, "Aeras")) == [True, True]

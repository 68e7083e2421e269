"""The real `practice_node`, and the real referee beside it."""

import json
from functools import partial

from geometry_msgs.msg import PoseStamped
from rclpy.time import Time

from icuas26_evaluation.nodes.practice import NODE_PARAMETERS, PRACTICE_VARIABLE
from icuas26_evaluation.practice.settings import SIMULATOR_PARAMETERS
from support.paths import REPO


class PracticeRun:
    """Returns once every UAV's pose is heard, and the referee, if `judged`, is judging."""

    def __init__(self, ros, *, judged=True, **settings):
        given = {"world": "pillars_1", "num_robots": 5, "competition_dir": REPO} | settings
        own = NODE_PARAMETERS | SIMULATOR_PARAMETERS
        self.ros = ros
        self.settings = {name: value for name, value in given.items() if name not in own}
        """The referee's, which a pilot takes too."""
        self.poses = {}
        """By UAV, the latest PoseStamped that `ros.until` has heard."""
        for number in range(1, given["num_robots"] + 1):
            keep = partial(self.poses.__setitem__, f"cf_{number}")
            ros.node.create_subscription(PoseStamped, f"/cf_{number}/pose", keep, 1)
        if judged:
            ros.start("edge_evaluator_node", **self.settings)
            self.referee = ros.start("eval_node", {PRACTICE_VARIABLE: "1"}, **self.settings)
        self.simulator = ros.start("practice_node", **given)
        self.until(lambda: len(self.poses) == given["num_robots"])
        if judged:
            self.until(lambda: "Judging since time zero" in self.referee.output)

    def until(self, condition, meanwhile=None):
        self.ros.until(lambda: condition() or not self.simulator.running, meanwhile)
        assert self.simulator.running, self.simulator.output

    @property
    def time(self):
        return Time.from_msg(self.poses["cf_1"].header.stamp).nanoseconds / 1e9

    def wait(self, seconds, meanwhile=None):
        """Seconds of the simulator's time."""
        end = self.time + seconds
        self.until(lambda: self.time >= end, meanwhile)

    def position(self, uav):
        at = self.poses[uav].pose.position
        return at.x, at.y, at.z

    def log(self):
        """The JSON log, once the referee has ended the run."""
        self.until(lambda: not self.referee.running)
        assert self.referee.wait() == 0, self.referee.output
        (path,) = self.ros.results.glob("log_*.json")
        return json.loads(path.read_text())

"""What the fork server in `processes.py` loads once, so that no node has to."""

import gc
import importlib

from support.paths import REPO

for module in (
    "support.preloaded",
    "icuas26_evaluation.cli.judge",
    "icuas26_evaluation.nodes.check.survey",
    "icuas26_evaluation.nodes.evaluator.node",
    "icuas26_evaluation.nodes.practice.simulator_node",
    "icuas26_evaluation.nodes.referee.node",
    "icuas26_evaluation.nodes.safety.node",
):
    importlib.import_module(module)


def _load_kernels():
    from icuas26_evaluation.nodes.check.files import check_world
    from icuas26_evaluation.settings import Settings

    check_world(Settings(world="pillars_1", competition_dir=str(REPO)))


_load_kernels()
gc.freeze()

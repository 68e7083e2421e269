"""A runner that flies one test with Aerialist: python3 aerialist_runner.py TEST.yaml LOG.ulg

It runs in Aerialist's own Python, which may be as old as 3.7, so it imports nothing of this
package. As in the organisers' TestCase, the setting AGENT (local, docker or k8s) says where the
simulator runs.
"""

import importlib.util
import logging
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

_AGENTS = {"local": "LocalAgent", "docker": "DockerAgent", "k8s": "K8sAgent"}


def fly(test_file: str, log_file: str) -> None:
    """Leaves the log at `log_file`. It draws no plot, which could fail after a good flight."""
    # Aerialist must read a setting first: the first reader decides where `.env` is looked for.
    test, agent_settings = _read_test(test_file)
    engine = importlib.import_module("decouple").config("AGENT", default="docker")
    if engine not in _AGENTS:
        sys.exit(f"AGENT is {engine!r}, which is none of {', '.join(_AGENTS)}")
    test.agent = test.agent or agent_settings(engine=engine)
    agent_type = getattr(importlib.import_module(f"aerialist.px4.{engine}_agent"), _AGENTS[engine])
    if engine == "local":
        _find_resources()
    elif engine == "docker":
        _prepare_docker(agent_type, test, Path(log_file))

    # An agent starts its simulator while it is made, so we must hold it before that can fail.
    agent = agent_type.__new__(agent_type)
    try:
        agent.__init__(test)
        results = agent.run()
    finally:
        _stop(agent)
    if not results or not results[0].log_file:
        sys.exit("Aerialist gave no log")
    shutil.copyfile(results[0].log_file, log_file)


def _read_test(test_file: str) -> "tuple[Any, Any]":
    """The test, and the class of its agent's settings."""
    if importlib.util.find_spec("aerialist.px4.aerialist_test"):
        module = importlib.import_module("aerialist.px4.aerialist_test")
        return module.AerialistTest.from_yaml(test_file), module.AgentConfig
    module = importlib.import_module("aerialist.px4.drone_test")  # its names up to version 1.0
    return module.DroneTest.from_yaml(test_file), module.AgentConfig


def _find_resources() -> None:
    """Aerialist's paths start from its own folder, which is seldom the working one."""
    module: Any = importlib.import_module("aerialist.px4.simulator")
    home = Path(module.__file__).resolve().parents[2]
    for setting in ("AVOIDANCE_LAUNCH", "AVOIDANCE_BOX", "AVOIDANCE_WORLD_PATH"):
        name = getattr(module.Simulator, setting, None)
        if name and not Path(name).exists() and (home / name).exists():
            setattr(module.Simulator, setting, str(home / name))


def _prepare_docker(agent_type: Any, test: Any, log: Path) -> None:
    agent_type.DOCKER_CMD = agent_type.DOCKER_CMD.replace(" -it ", " -t ")  # -i needs a terminal
    Path(agent_type.COPY_DIR).mkdir(parents=True, exist_ok=True)  # or the flight's log is lost
    if "{params}" not in agent_type.CMD:
        return

    # Up to version 1.0 the test enters the container as options, which silently leave things out.
    passed_on = test.cmd_params().count(" --obstacle")
    if passed_on < len(test.simulation.obstacles or ()):
        sys.exit(
            f"this Aerialist takes only {passed_on} obstacles into Docker; use a later version"
        )
    if test.drone.params and not test.drone.params_file:
        parameters = log.with_suffix(".params.csv")
        parameters.write_text(
            "".join(f"{name}, {value}\n" for name, value in test.drone.params.items())
        )
        test.drone.params_file = str(parameters)


def _stop(agent: Any) -> None:
    """The simulator and the container are outside our process group, and would outlive us."""
    if getattr(agent, "simulator", None):
        agent.simulator.kill()
    if getattr(agent, "container_id", None):
        subprocess.run(["docker", "kill", agent.container_id], capture_output=True, check=False)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(f"usage: {sys.argv[0]} TEST.yaml LOG.ulg")
    logging.basicConfig(level=logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    fly(sys.argv[1], sys.argv[2])

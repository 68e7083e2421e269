"""`autopilot-bench` without Swarm: the slots, the submission, and the policy's real process."""

import json
import zipfile
from collections import Counter
from contextlib import ExitStack, closing

import numpy as np
import pytest

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.rulebooks.autopilot.bench.policy import (
    PolicyError,
    PolicyProcess,
    check_policy,
)
from icuas26_evaluation.rulebooks.autopilot.bench.slots import MOST_PER_GROUP, choose_slots
from icuas26_evaluation.rulebooks.autopilot.bench.submission import (
    CONTRACT,
    RESULTS_MARKER,
    read_submission,
)
from icuas26_evaluation.rulebooks.autopilot.scoring import ENVIRONMENTS, EpisodeEnd
from support.jobs import is_gone

OBSERVATION = {
    "depth": np.linspace(0, 1, 128 * 128).reshape(128, 128, 1),
    "state": np.arange(141.0),
}
STILL, CLIMB = [0, 0, 0, 0, 0], [0, 0, 1, 1, 0]
GOOD_CONTRACT = {
    "contract_version": "policy_contract.v1",
    "family_id": "cf_autopilot",
    "interface_version": "submission_zip.v1",
    "entry_point": {
        "module": "drone_agent",
        "class_name": "DroneFlightController",
        "act_method": "act",
        "reset_method": "reset",
    },
    "observation_space": {
        "required_keys": ["depth", "state"],
        "fields": {"depth": {"shape": [128, 128, 1]}},
    },
    "action_space": {"shape": [5]},
}


def test_an_epoch_follows_the_template():
    slots = choose_slots(0, None, ENVIRONMENTS)
    assert len({slot.seed for slot in slots}) == len(slots) == 1100
    assert [
        Counter(slot.environment for slot in slots[300:400])[name] for name in ENVIRONMENTS
    ] == [17] * 4 + [16] * 2
    assert slots[0].seed != choose_slots(1, None, ENVIRONMENTS)[0].seed


@pytest.mark.parametrize("count", [1, 17, MOST_PER_GROUP])
def test_fewer_seeds_are_some_of_the_same_flights(count):
    slots = choose_slots(7, count, ENVIRONMENTS)
    assert Counter(slot.environment for slot in slots) == dict.fromkeys(ENVIRONMENTS, count)
    assert set(slots) <= set(choose_slots(7, None, ENVIRONMENTS)[300:])


@pytest.fixture
def start(write_policy):
    with ExitStack() as stack:

        def started(act, speed_factor=20):
            policy = stack.enter_context(closing(PolicyProcess(write_policy(act), speed_factor)))
            policy.reset()
            return policy

        yield started


def test_the_policy_gets_the_observation_of_the_contract_and_may_print(start):
    policy = start("""
        print("step", self.step, depth.shape, depth.dtype, end=" ")
        print(state.shape, state.dtype, depth.flags.writeable)
        at_home = os.path.exists("drone_agent.py")
        return np.array([depth[0, 0, 0], depth[-1, -1, 0], state[0], state[140], at_home])
    """)
    policy.act(OBSERVATION)
    policy.reset()
    assert policy.act(OBSERVATION) == [0, 1, 0, 140, 1]
    assert policy.printed() == b"step 1 (128, 128, 1) float32 (141,) float32 False\n"


@pytest.mark.slow
def test_a_late_action_is_dropped_and_only_the_first_step_has_longer(start):
    policy = start(f"time.sleep(0.65 * (self.step < 3))\nreturn {CLIMB}", speed_factor=1)
    assert [policy.act(OBSERVATION) for _ in range(3)] == [CLIMB, STILL, CLIMB]
    assert (policy.strikes.count, policy.strikes.cap_hits) == (1, 0)


@pytest.mark.slow
def test_an_answer_that_missed_the_cap_is_not_taken_for_the_next(start):
    policy = start(
        "time.sleep(1.1 * (self.step == 2))\nreturn [0, 0, 0, 0, self.step]", speed_factor=0.5
    )
    assert [policy.act(OBSERVATION)[4] for _ in range(4)] in ([1, 0, 3, 4], [1, 0, 0, 4])
    assert policy.strikes.cap_hits == 1


def test_the_fifteenth_strike_ends_the_flight_and_the_next_has_none(start):
    policy = start("return 1 / 0")
    assert [policy.act(OBSERVATION) for _ in range(14)] == [STILL] * 14
    with pytest.raises(PolicyError, match="15 strikes") as caught:
        policy.act(OBSERVATION)
    assert caught.value.ending is EpisodeEnd.STRIKES
    assert (
        "at step 1, act() raised ZeroDivisionError at line 12 of drone_agent.py"
        in policy.strikes.first
    )
    policy.reset()
    assert policy.strikes.count == 0


def test_a_policy_that_is_stopped_takes_even_its_daemons_with_it(start):
    policy = start("""
        import subprocess
        return [subprocess.Popen(["sleep", "600"], start_new_session=True).pid] * 5
    """)
    daemon = int(policy.act(OBSERVATION)[0])
    assert not is_gone(daemon)
    policy.stop()
    assert is_gone(daemon)


@pytest.mark.slow
def test_a_hung_policy_fails_at_the_third_cap_and_starts_afresh(start):
    policy = start("time.sleep(1000)", speed_factor=0.1)
    assert [policy.act(OBSERVATION) for _ in range(2)] == [STILL] * 2
    with pytest.raises(PolicyError, match="3 steps reached the hard cap"):
        policy.act(OBSERVATION)
    policy.reset()
    assert policy.act(OBSERVATION) == STILL


@pytest.mark.parametrize(
    ("act", "ending", "cause"),
    [
        ("return [0, 0, np.nan, 1, 0]", EpisodeEnd.NOT_FINITE, "not finite"),
        ("return np.zeros((1, 5))", EpisodeEnd.WRONG_SHAPE, r"shape \(1, 5\), not \(5,\)"),
        ("pass", EpisodeEnd.WRONG_SHAPE, r"shape \(\)"),
        (
            "print('out of memory'); os._exit(1)",
            EpisodeEnd.ERROR,
            "ended after printing: out of memory",
        ),
    ],
)
def test_a_fault_ends_the_flight(start, act, ending, cause):
    with pytest.raises(PolicyError, match=cause) as caught:
        start(act).act(OBSERVATION)
    assert caught.value.ending is ending


@pytest.mark.parametrize(
    ("act", "reset", "cause"),
    [
        ("return [0] * 4", "pass", r"shape \(4,\)"),
        (
            "return observation['rgb']",
            "pass",
            "act.. raised KeyError at line 12 of drone_agent.py: 'rgb'",
        ),
        ("return [0] * 5", "import no_such_library", "reset.. raised ModuleNotFoundError"),
        ("return [0", "pass", "loading drone_agent.DroneFlightController raised SyntaxError"),
    ],
)
def test_a_policy_that_cannot_fly_is_refused_before_any_flight(write_policy, act, reset, cause):
    with pytest.raises(InputError, match=f"^mine: .*{cause}"):
        check_policy(write_policy(act, reset), "mine", 20)


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return path


def test_a_folder_and_its_zip_are_the_same_policy(tmp_path):
    kept = {
        "drone_agent.py": b"a",
        CONTRACT: json.dumps(GOOD_CONTRACT).encode(),
        "models/net.onnx": b"b",
    }
    litter = (
        ".git/HEAD",
        "train.sh",
        "__pycache__/a.pyc",
        "env/pyvenv.cfg",
        "env/b.py",
        f"out/{RESULTS_MARKER}",
        "out/c.csv",
    )
    for name, data in (kept | dict.fromkeys(litter, b"")).items():
        (tmp_path / "p" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "p" / name).write_bytes(data)
    assert (
        read_submission(tmp_path / "p", ())
        == read_submission(zipped(tmp_path / "p.zip", kept), ())
        == (kept, [])
    )


def test_what_swarm_would_not_take_is_noted(write_policy):
    folder = write_policy("pass")
    (folder / "helper.py").touch()
    (folder / "requirements.txt").write_bytes(
        b"\xef\xbb\xbfnumpy>=2\r\n# jax\r\n\r\n Scikit_Learn[a]==1\rnumba # fast"
    )
    unpacked, refused = read_submission(folder, ("numpy", "scikit-learn"))[1]
    assert unpacked.endswith("not helper.py")
    assert refused.endswith("requirements.txt has numba")


def swarm_named(folder, version):
    (folder / "swarm" / "core").mkdir(parents=True)
    (folder / "swarm" / "core" / "moving_drone.py").touch()
    (folder / "swarm" / "constants.py").touch()
    (folder / "swarm" / "__init__.py").write_text(f'__version__ = "{version}"\n')
    return folder


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (
            {"mine/drone_agent.py": ""},
            "no drone_agent.py at its top level; found mine/drone_agent.py",
        ),
        ({"drone_agent.py": "", "../evil.py": ""}, "leads out of the zip"),
        ({"drone_agent.py": "", "fast.so": ""}, "holds 'fast.so'"),
        ({"drone_agent.py": " " * (51 << 20)}, "limit of 50 MB"),
        ({"drone_agent.py": "", CONTRACT: "{"}, "broken JSON"),
        (
            {"drone_agent.py": "", CONTRACT: json.dumps(GOOD_CONTRACT | {"family_id": "cf_x"})},
            "must be cf_autopilot",
        ),
        (
            {
                "drone_agent.py": "",
                CONTRACT: json.dumps(GOOD_CONTRACT | {"action_space": {"shape": [6]}}),
            },
            "must be [5]",
        ),
    ],
    ids=range(7),
)
def test_a_bad_submission_is_named_and_nothing_is_written(cli, tmp_path, files, cause):
    policy, swarm = zipped(tmp_path / "mine.zip", files), swarm_named(tmp_path, "5.1.1.3")
    message = cli.error("autopilot-bench", policy, "--swarm", swarm, "--out", tmp_path / "out")
    assert "mine.zip" in message
    assert cause in message
    assert not (tmp_path / "out").exists()


def test_an_unknown_swarm_is_refused(cli, write_policy, tmp_path):
    policy = write_policy(f"return {STILL}")
    assert "is no checkout of Swarm" in cli.error("autopilot-bench", policy, "--swarm", tmp_path)
    message = cli.error("autopilot-bench", policy, "--swarm", swarm_named(tmp_path, "5.2.0"))
    assert "holds Swarm 5.2.0" in message
    assert "5.1.1.3" in message

"""A trained policy as an algorithm."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from icuas26_evaluation.common.arrays import Bools, Floats
from icuas26_evaluation.practice.interface import (
    Action,
    Algorithm,
    Briefing,
    Control,
    Observation,
    Sighting,
    UavAction,
    UavAlgorithm,
    UavObservation,
)
from icuas26_evaluation.practice.simulation import features
from icuas26_evaluation.practice.simulation.features import ACTIONS, FEATURES, SENSED
from icuas26_evaluation.practice.simulation.radio import AGV_NODE, BASE_NODE
from icuas26_evaluation.practice.simulation.shaping import limits_of

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Policy(Algorithm):
    """Subclass it and write `predict`. It flies by the observations and actions of training.

    Where there is a radio, each UAV has an instance of its own. A UAV reports each target that it
    sees, as the mean of its sightings, weighted by nearness.
    """

    control: Control = "velocity"

    def __init_subclass__(cls) -> None:
        if not issubclass(cls, UavAlgorithm):
            cls.distributed = type(cls.__name__, (_OnEachUav, cls), {})

    def __init__(self, briefing: Briefing) -> None:
        self.briefing = briefing
        self._encoder = _Encoder(briefing)

    def predict(self, observations: Floats) -> "ArrayLike":
        """A row of actions for each row of features: of all UAVs, or with a radio of its own."""
        raise NotImplementedError

    def act(self, observation: Observation) -> Action:
        sensed, count = self._encoder.sensed, self.briefing.uav_count
        for field, values in zip(SENSED.names or (), observation[1:7], strict=False):
            sensed[field] = values
        base = (*self.briefing.base.centre, 0.0)
        linked = self.briefing.links(np.vstack([observation.positions, observation.agv, base]))
        components = connected_components(linked)[1]
        for field, node in (("agv_age", AGV_NODE), ("base_age", BASE_NODE)):
            sensed[field] = np.where(components[:count] == components[node], 0.0, math.inf)
        reports = self._encoder.take_sightings(observation.sightings)
        rows = self._encoder.features(float(observation.time), range(count), linked)
        return Action(self._encoder.commands(self.predict(rows), observation.yaws), reports)


class _OnEachUav(UavAlgorithm):
    """Mixed in ahead of a `Policy`."""

    control: Control = "velocity"
    distributed = None
    predict: Any
    _encoder: "_Encoder"

    def __init__(self, briefing: Briefing, uav: int) -> None:
        self.uav = uav
        super(UavAlgorithm, self).__init__(briefing)  # type: ignore[call-arg]

    def act(self, observation: UavObservation) -> UavAction:
        sensed, neighbours = self._encoder.sensed, observation.neighbours
        for field in (SENSED.names or ())[:8]:
            sensed[field][self.uav] = getattr(observation, field)
        for field, values in zip(("position", "velocity", "battery"), neighbours[1:], strict=False):
            sensed[field][neighbours.uavs] = values
        heard = np.zeros((len(sensed), len(sensed)), bool)
        heard[self.uav, neighbours.uavs] = True
        reports = self._encoder.take_sightings(observation.sightings)
        row = self._encoder.features(observation.time, [self.uav], heard)
        (command,) = self._encoder.commands(self.predict(row), np.array([observation.yaw]))
        return UavAction(command, reports=reports)


class _Encoder:
    """Holds what the kernels of `features` need."""

    def __init__(self, briefing: Briefing) -> None:
        self.sensed = np.zeros(briefing.uav_count, SENSED)
        self._briefing, self._around = briefing, features.surroundings_of(briefing)
        self._limits = limits_of(briefing.simulator)
        self._sums: dict[tuple[int, int], Floats] = {}
        """By UAV and target: the weighted positions, and the weights."""
        # Compiling in flight would look like a stall.
        self.features(0.0, [0], np.zeros((1, briefing.uav_count), bool))
        self.commands(np.zeros((1, ACTIONS)), np.zeros(1))

    def take_sightings(self, sightings: Iterable[Sighting]) -> list[tuple[int, Floats]]:
        """Note each UAV's nearest marker, and give the reports."""
        sensed, reports = self.sensed, []
        sensed["marker_kind"] = 0.0
        ranged = [
            (math.dist(seen.position, sensed["position"][seen.uav]), seen) for seen in sightings
        ]
        for distance, (uav, marker_id, position, _) in sorted(ranged, key=lambda pair: -pair[0]):
            if kind := features.marker_kind(self._briefing, marker_id):
                sensed["marker_kind"][uav], sensed["marker"][uav] = kind, position
            if kind > 0:
                sums = self._sums.setdefault((uav, marker_id), np.zeros(4))
                sums += np.append(position, 1.0) / distance**2
                reports.append((marker_id, sums[:3] / sums[3]))
        return reports

    def features(self, time: float, uavs: Sequence[int], heard: Bools) -> Floats:
        rows = np.empty((len(uavs), FEATURES), np.float32)
        for uav, row in zip(uavs, rows, strict=True):
            features.put_features(
                self._around, uav, time, self.sensed, self.sensed, heard[uav], row
            )
        return rows

    def commands(self, predicted: "ArrayLike", yaws: Floats) -> Floats:
        actions = np.array(predicted, np.float32, order="C")
        if actions.shape != (len(yaws), ACTIONS) or not np.isfinite(actions).all():
            raise ValueError(f"predict must give finite actions of the shape {len(yaws), ACTIONS}")
        commands = np.empty(actions.shape)
        for action, yaw, command in zip(actions, yaws.tolist(), commands, strict=True):
            features.put_command(self._limits, action, yaw, command)
        return commands

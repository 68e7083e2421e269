"""Which of the competition's rules a test breaks."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

from icuas26_evaluation.common.arrays import Floats
from icuas26_evaluation.rulebooks.uav_testing import rules
from icuas26_evaluation.rulebooks.uav_testing.obstacle import Layout, Obstacle
from icuas26_evaluation.rulebooks.uav_testing.route import Route, find_route

_ROUNDING = 1e-9  # a turned corner that lies on a border stays on it


@dataclass(frozen=True)
class BrokenRule:
    """One broken rule."""

    rule: str
    message: str

    def __str__(self) -> str:
        return f"{self.rule}: {self.message}"


@dataclass(frozen=True)
class Validity:
    """What `check` finds. There is a route only where the mission is known."""

    violations: list[BrokenRule]
    notes: list[str]
    route: Route | None

    @property
    def valid(self) -> bool:
        """Whether it breaks no rule."""
        return not self.violations


def check_layout(
    layout: Layout, edition: rules.Edition, waypoints: "Floats | None" = None
) -> Validity:
    """Every rule; with waypoints, also that a safe path is left."""
    violations = list(broken_rules(layout, edition))
    route = None if waypoints is None else find_route(layout, waypoints)
    if route and route.obstruction:
        violations.append(BrokenRule("no_path", route.obstruction))
    notes = [
        f"obstacle {number} has h = 10, "
        "which the rules' table allows and their text (h > 10) does not"
        for number, obstacle in enumerate(layout, 1)
        if obstacle.height == rules.HEIGHT_RANGE[0]
    ]
    return Validity(violations, notes, route)


def broken_rules(layout: Layout, edition: rules.Edition) -> Iterator[BrokenRule]:
    """The rules that need no mission."""
    if not layout:
        yield BrokenRule("no_obstacles", "the test places no obstacle")
    if len(layout) > edition.max_obstacles:
        limit = f"the {edition.name} rules allow a count of {edition.max_obstacles}"
        yield BrokenRule("too_many", f"{len(layout)} obstacles; {limit}")
    for number, obstacle in enumerate(layout, 1):
        yield from _broken_by_one(obstacle, f"obstacle {number}")
    for (first, one), (second, other) in combinations(enumerate(layout, 1), 2):
        if one.footprint.distance(other.footprint) <= _ROUNDING:
            yield BrokenRule("overlap", f"obstacles {first} and {second} overlap or touch")


def _broken_by_one(obstacle: Obstacle, name: str) -> Iterator[BrokenRule]:
    if obstacle.radius is not None:
        yield BrokenRule("shape", f"{name}: is a cylinder; only boxes are allowed")
    for rule, key, value, (low, high) in (
        ("length", "l", obstacle.length, rules.SIDE_RANGE),
        ("width", "w", obstacle.width, rules.SIDE_RANGE),
        ("height", "h", obstacle.height, rules.HEIGHT_RANGE),
        ("rotation", "r", obstacle.rotation, rules.ROTATION_RANGE),
        ("centre_outside", "x", obstacle.x, rules.AREA_X),
        ("centre_outside", "y", obstacle.y, rules.AREA_Y),
    ):
        if not low <= value <= high:
            fault = f"{key} = {value:.12g} is outside the range {low:g} to {high:g}"
            yield BrokenRule(rule, f"{name}: {fault}")
    if obstacle.z != 0:
        fault = f"z = {obstacle.z:.12g}, but it must stand on the ground at z = 0"
        yield BrokenRule("not_on_ground", f"{name}: {fault}")
    south, west, north, east = obstacle.footprint.bounds
    excess = max(
        rules.AREA_X[0] - south,
        north - rules.AREA_X[1],
        rules.AREA_Y[0] - west,
        east - rules.AREA_Y[1],
    )
    if excess > _ROUNDING:
        fault = f"its footprint reaches {excess:.3g} m outside the area ({rules.AREA_TEXT})"
        yield BrokenRule("footprint_outside", f"{name}: {fault}")

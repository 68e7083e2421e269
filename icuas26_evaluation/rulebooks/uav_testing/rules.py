"""The competition's figures."""

from dataclasses import dataclass

SAFE_DISTANCE = 1.5
CRASH_DISTANCE = 0.25
POINTS = ((CRASH_DISTANCE, 5), (1.0, 2), (SAFE_DISTANCE, 1))
"""A run gets the points of the first distance that it came below."""

AREA_X = (-40.0, 30.0)
AREA_Y = (10.0, 40.0)
AREA_TEXT = "x {:g} to {:g}, y {:g} to {:g}".format(*AREA_X, *AREA_Y)
SIDE_RANGE = (2.0, 20.0)
HEIGHT_RANGE = (10.0, 25.0)
ROTATION_RANGE = (0.0, 90.0)
TESTS_JUDGED = 20
DEFAULT_BUDGET = 100


def points_at(distance: float) -> int:
    """What a run with this least distance is worth."""
    return next((points for limit, points in POINTS if distance < limit), 0)


def verdict_at(distance: float) -> str:
    """Hard fail, soft fail or pass."""
    if distance < CRASH_DISTANCE:
        return "hard fail"
    return "soft fail" if distance < SAFE_DISTANCE else "pass"


@dataclass(frozen=True)
class Edition:
    """What differs between the years, and in the scheme that the competition's call describes."""

    name: int | str
    max_obstacles: int
    runs: int
    tests_judged: int | None
    """None if every test is judged."""
    dtw_penalty: bool
    """Whether similar flights cut the score. Otherwise diversity is ranked on its own."""


EDITIONS = {
    "2024": Edition(2024, max_obstacles=4, runs=5, tests_judged=TESTS_JUDGED, dtw_penalty=True),
    "2025": Edition(2025, max_obstacles=3, runs=3, tests_judged=TESTS_JUDGED, dtw_penalty=False),
    "spec": Edition("spec", max_obstacles=3, runs=5, tests_judged=None, dtw_penalty=True),
}
LATEST = EDITIONS["2025"]

AERIALIST_VERSIONS = ("1.0", "later")
DEFAULT_SIMILAR_BELOW = 50.0
"""The organisers' DTW limit is unpublished. Ours is about 0.4 m a sample over a minute."""

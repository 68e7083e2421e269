"""The real worlds, loaded once."""

from functools import cache

from icuas26_evaluation.settings.schema import Settings
from icuas26_evaluation.world.files import find_world_files
from icuas26_evaluation.world.loading import load_world
from support.paths import REAL_DATA

REAL_WORLDS = ("icuas26_1", "city_1", "city_1_small", "world_simple")


@cache
def real_world(name):
    package = REAL_DATA / ("finals" if name == "world_simple" else "competition")
    settings = Settings(
        world=name, competition_dir=str(package), charging_area=(-1.0, -1.0, 1.0, 1.0)
    )
    return load_world(find_world_files(settings), settings)

from dataclasses import replace
from types import SimpleNamespace

import pytest

from icuas26_evaluation.settings import Settings
from icuas26_evaluation.sources.bags.bag import Bag
from support import bags


@pytest.fixture
def read():
    """Opens a bag and takes all its ticks, as the judge command does."""

    def read(path, **values):
        settings = Settings(**values)
        bag = Bag(path, settings)
        ticks = list(bag.ticks(replace(settings, uav_names=bag.uavs, num_robots=len(bag.uavs))))
        samples = [row for tick in ticks for row in bags.rows(tick.batch.samples)]
        times = [tick.time for tick in ticks]
        notes = " ".join([*bag.choices, *bag.notes])
        return SimpleNamespace(
            bag=bag, ticks=ticks, heard=bags.heard(ticks), samples=samples, times=times, notes=notes
        )

    return read


@pytest.fixture
def record(tmp_path, read):
    """Writes messages to a new bag and reads it."""

    def record(messages, storage="db3", **values):
        folder = tmp_path / f"bag{len(list(tmp_path.iterdir()))}"
        return read(bags.write_bag(folder, messages, storage), **values)

    return record

"""Leaving out battery readings changes no call."""

import random
from dataclasses import replace

import pytest

from icuas26_evaluation.edges.messages import read_messages
from icuas26_evaluation.edges.samples import battery_sample
from icuas26_evaluation.edges.thinning import Thinning
from support.flights import Flight


def run_with_noisy_batteries(seed):
    chance, flight, levels = random.Random(seed), Flight(2), [24.0, 60.0]
    flight.battery.clear()
    for height in [0.02, 1.0, 0.02, 1.0, 0.02]:
        flight.climb(height)
        for _ in range(20):
            for reading in range(10):
                uav = reading % 2
                levels[uav] += chance.choice([0, 0, -1e-6, -0.01, -0.3, -0.3, 0.7 * (height < 1)])
                level = chance.choice([levels[uav]] * 50 + [float("nan"), 1e9])
                flight.samples.append(battery_sample(flight.now - 0.1 + reading / 100, uav, level))
            flight.wait(0.1)
    return flight.run


def every_message(_, batch):
    return read_messages(range(len(batch.samples)), batch.samples.tolist())


@pytest.mark.parametrize("seed", range(10))
def test_the_run_is_the_same_with_every_reading(seed, monkeypatch):
    thinned = run_with_noisy_batteries(seed)
    monkeypatch.setattr(Thinning, "messages", every_message)
    assert "T1" in [event.code for event in thinned.events]
    whole = run_with_noisy_batteries(seed)
    assert thinned == replace(whole, header=thinned.header)  # which holds the time of judging

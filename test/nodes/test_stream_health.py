import pytest

from icuas26_evaluation.edges.clock import ClockReading
from icuas26_evaluation.edges.samples import (
    BATTERY,
    IMAGE,
    NO_VALUES,
    POSE,
    STRANGER,
    Batch,
    sample_array,
)
from icuas26_evaluation.nodes.display.scoreboard import input_alerts
from icuas26_evaluation.nodes.display.stream_health import Health, StreamHealth
from icuas26_evaluation.settings import Settings


def listen(health, start, end, *streams):
    """Ticks at 5 Hz, with two samples of each stream."""
    for tick in range(start * 5, end * 5):
        rows = [(0.0, kind, agent, *NO_VALUES) for kind, agent in streams] * 2
        health.hear((tick + 1) / 5, Batch(0.0, sample_array(rows)))
    return {stream.name: stream for stream in health.report()}


def test_each_stream_has_its_state_and_rate():
    health = StreamHealth(Settings(mode="hardware", num_robots=2))
    early = listen(health, 0, 1, (POSE, 0), (BATTERY, 0), (STRANGER, 231))
    assert early["cf_1 camera"].health is Health.AWAITED
    later = listen(health, 1, 8, (POSE, 0))
    assert {name: stream.health for name, stream in later.items()} == {
        "cf_1 pose": Health.HEARD,
        "cf_1 battery": Health.SILENT,
        "cf_1 camera": Health.MISSING,
        "cf_2 pose": Health.AWAITED,
        "cf_2 battery": Health.AWAITED,
        "cf_2 camera": Health.AWAITED,
        "AGV pose": Health.OPTIONAL,
    }
    assert (later["cf_1 pose"].rate, later["cf_1 battery"].silence) == pytest.approx((10, 7))
    shown = input_alerts(list(later.values()), ClockReading())
    assert [line.text for line in shown] == ["No battery: cf_1", "No camera: cf_1"]
    assert listen(health, 8, 9, (IMAGE, 0))["cf_1 camera"].health is Health.HEARD

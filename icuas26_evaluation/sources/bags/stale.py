"""Reports and `mission_done` that a latched publisher still held from before the recorder started."""

from math import isnan

import numpy as np

from icuas26_evaluation.sources.bags.decoding import DELAY
from icuas26_evaluation.sources.bags.topics import Topic
from icuas26_evaluation.sources.ros.topics import MISSION_DONE, REPORTS
from icuas26_evaluation.sources.ticker import Rows

_DISCOVERY_TIME = 5.0  # s within which the recorder has met the publishers that were there before it
_FIRST_MOMENT = 1.0  # s. Without the publisher's time, only what came this soon is taken to have been waiting.
_LATENCY = 0.25  # s that a new message may be under way


def stale_rows(rows: Rows, topics: list[Topic], start: float) -> list[int]:
    """Their indices. `start` is the time of the bag's first message."""
    if rows["time"][0] - start > _DISCOVERY_TIME:
        return []
    announced = {each.number: each for each in topics if each.usable and each.role in (REPORTS, MISSION_DONE)}
    stale = []
    for index in np.flatnonzero(np.isin(rows["topic"], list(announced))).tolist():
        time, number, _, values = rows[index].tolist()
        topic, since_start, delay = announced[number], time - start, values[DELAY]
        if isnan(delay):
            was_waiting = bool(topic.latched) and since_start < _FIRST_MOMENT
        else:
            was_waiting = topic.latched is not False and since_start < min(delay - _LATENCY, _DISCOVERY_TIME)
        if was_waiting and (topic.role is REPORTS or values[0]):
            stale.append(index)
    return stale

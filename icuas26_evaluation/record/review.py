"""Every reason for which a run comes under review, with the sentence that the verdict gives.

A run is under review when something that could void it went unseen. To learn why a given run is,
search this file for the last words of its sentence, which follows "Unseen at" in the verdict. The
comment above the row names the code that decides.
"""

from enum import Enum

from icuas26_evaluation.record.measured import BlindSpot

_UNTIL_THEN = " when first heard, so its flight until then went unseen."
_UNSEEN_FOR = "{agent} went unseen in flight for {seconds:.1f} s, "
_COULD_PASS = ". In the {seconds:.0f} s that it flew unheard, it could have passed {critical:g}%."


class ReviewReason(Enum):
    """The value is the sentence."""

    # referee/coverage/dropouts.py
    FIRST_OUT_OF_BOUNDS = "{agent} was already out of bounds" + _UNTIL_THEN
    FIRST_IN_AIR = "{agent} was already in the air" + _UNTIL_THEN
    FIRST_ON_PAD = "{agent} was already on a pad" + _UNTIL_THEN
    FIRST_ON_GROUND = "{agent} was already on the ground outside the base" + _UNTIL_THEN
    LONG_DROPOUT = _UNSEEN_FOR + "long enough to hide a crash."
    BEYOND_OBSTACLE = _UNSEEN_FOR + "and turned up beyond an obstacle."
    MAY_HAVE_FALLEN = _UNSEEN_FOR + "and turned up on the ground, so it may have fallen."
    OBSTACLE_IN_REACH = _UNSEEN_FOR + "with an obstacle within reach."
    LOST_IN_FLIGHT = "{agent} was lost in flight and not seen again."

    # referee/coverage/batteries.py
    BATTERY_NEVER_HEARD = "The battery of {agent} was never heard" + _COULD_PASS
    BATTERY_SILENT = "The battery of {agent} was last heard at {level:g}%" + _COULD_PASS
    DRAINED_IN_BASE = "{agent} fell silent in the base, but its battery drained as in flight."
    DRAINED_WITHOUT_POSE = "{agent} sent no pose, but its battery drained as in flight."

    # referee/coverage/strangers.py
    STRANGER_FLEW = (
        "UAV number {number} flew, but the settings leave it out, so its flight was not judged."
    )
    UNNUMBERED_STRANGER_FLEW = "A UAV that is not in uav_names flew, so its flight was not judged."

    # referee/uav/landing.py
    MAY_HAVE_LANDED = (
        "{agent} stayed {height:.2f} m above the floor outside the base, "
        "and its poses do not show whether it stood or hovered."
    )

    # referee/uav/falls.py
    UNSEEN_IMPACT = (
        "{agent} may have fallen, at {speed:.1f} m/s: it stayed down, but no pose shows the impact."
    )

    # referee/logger.py, on a table's notice
    SLOW_FALL = (
        "A UAV dropped as in free fall, but slower than gravity, so the table's t may be a slow "
        "simulator's wall clock and the drop a crash. Add a column sim_time."
    )

    # referee/coverage/gaps.py
    NOTHING_JUDGED = "Nothing was judged for {seconds:.1f} s, long enough to hide a flight."
    LINKS_UNJUDGED = "The links went unjudged for {seconds:.1f} s in all while a UAV was out."

    # referee/coverage/publishers.py
    MIXED_PUBLISHERS = (
        "There were two publishers on {topic}, and no telling which was the real one, "
        "so any call may be wrong."
    )
    CLOCK_IN_DOUBT = (
        "The run's clock left real time, following a publisher that may not be the simulator."
    )

    # referee/agents.py
    AGV_SILENT = "The AGV stopped reporting in mid-run, so its link could not be judged."

    # referee/swarm/endings.py
    SIMULATOR_STOPPED = "The simulator stopped with {uavs} in the air, so the flight has no end."

    # record/verdict.py
    RUN_STOPPED = "The run stopped with {uavs} in the air, so the rest of the flight went unseen."
    REFEREE_KILLED = "The referee was not stopped on purpose, and did not see the run's end."

    # record/json_log.py
    LOG_CUT = "The JSON log was cut short after {count} events; its measurements are lost."

    # judging/run_files.py
    DISK_FULL = (
        "The log could not be written beyond this moment, "
        "so the rest of the run is missing from it."
    )

    def at(self, time: float, agent: str | None = None, **values: float | str) -> BlindSpot:
        """The blind spot that began at this time. `values` fill the sentence."""
        return BlindSpot(time, agent, self.value.format(agent=agent, **values))

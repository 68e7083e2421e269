"""The demo's flight past the core, which takes a second in place of a minute."""

from icuas26_evaluation.nodes.demo_plan import DONE_AT, DURATION, SEED, DemoPlan
from support.flights import Flight
from support.script import STEP


def demo_flight():
    plan, flight = DemoPlan(), Flight(5, world=f"pillars_{SEED}", comm_range=6.0, team_name="demo")
    for step in range(round(DURATION / STEP)):
        before, now = (step - 1) * STEP, step * STEP
        flight.at = dict(zip(flight.uavs, plan.uavs(now), strict=True)) | {"AGV": plan.agv(now)}
        flight.battery = dict(zip(flight.uavs, plan.batteries(now), strict=True))
        for report in plan.reports(before, now):
            flight.report(*report)
        if before < DONE_AT <= now:
            flight.mission_done()
        flight.emit()
    return flight

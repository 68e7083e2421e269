"""When real drones are called home: the rule behind `/return_to_base`."""

from dataclasses import dataclass, replace

from icuas26_evaluation.edges.messages import is_reading, level_of

_RUNS_REMEMBERED = 20


@dataclass(frozen=True)
class RecallState:
    """All that must survive a restart of the safety node."""

    low: tuple[str, ...] = ()
    """The UAVs that have read low, and not fresh since."""
    by_officer: bool = False
    ended_run: str = ""
    """The id of the run that ended with UAVs in the air, while that holds the recall up."""
    retired: tuple[str, ...] = ()
    """The UAVs that were low when the officer cleared the recall, and stay low and parked."""
    answered_runs: tuple[str, ...] = ()
    """The runs whose end has raised the recall: once only, or the officer could not clear it."""

    @property
    def causes(self) -> list[str]:
        """Why the recall is up, in words; empty when it is down."""
        causes = {
            f"low battery on {', '.join(self.low)}": self.low,
            "raised by the safety officer": self.by_officer,
            "a run ended with UAVs in the air": self.ended_run,
        }
        return [cause for cause, holds in causes.items() if holds]


class Recall:
    """Rises at the first low reading, and falls once every UAV that was low reads a fresh battery.

    Real voltage crosses the threshold dozens of times and rebounds on landing, hence the second,
    higher level. The safety officer and the end of a run raise the recall too.
    """

    def __init__(self, min_voltage: float, clear_voltage: float) -> None:
        self.state = RecallState()
        self._min_voltage = min_voltage
        self._clear_voltage = clear_voltage

    @property
    def active(self) -> bool:
        """The value of `/return_to_base`."""
        return bool(self.state.causes)

    def hear(self, uav: str, voltage: float, *, flying: bool = False) -> None:
        """Take a reading. `flying` is what the drone says of itself."""
        if not is_reading(voltage, hardware=True):
            return
        voltage = level_of(voltage)
        low, retired = set(self.state.low), set(self.state.retired)
        if flying or voltage >= self._min_voltage:
            retired.discard(uav)
        if voltage < self._min_voltage and uav not in retired:
            low.add(uav)
        elif voltage >= self._clear_voltage:
            low.discard(uav)
        self.state = replace(self.state, low=tuple(sorted(low)), retired=tuple(sorted(retired)))

    def raise_by_hand(self) -> None:
        """The safety officer calls the drones home. Only `clear_by_hand` undoes that."""
        self.state = replace(self.state, by_officer=True)

    def clear_by_hand(self) -> None:
        """The safety officer drops every cause. A low drone that stays parked is then excused."""
        retired = tuple(sorted({*self.state.low, *self.state.retired}))
        self.state = RecallState(retired=retired, answered_runs=self.state.answered_runs)

    def run_ended_in_flight(self, run: str) -> None:
        """A run is over, or its referee is gone, with UAVs in the air."""
        if run not in self.state.answered_runs:
            answered = (*self.state.answered_runs, run)[-_RUNS_REMEMBERED:]
            self.state = replace(self.state, ended_run=run, answered_runs=answered)

    def run_goes_on(self, run: str, *, in_flight: bool) -> None:
        """A new run on the ground lifts the last one's recall, as does a referee that resumes."""
        if run == self.state.ended_run or not in_flight:
            self.state = replace(self.state, ended_run="")
        answered = tuple(other for other in self.state.answered_runs if other != run)
        self.state = replace(self.state, answered_runs=answered)

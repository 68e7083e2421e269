"""What the commands print about flights. The records' fields are the keys of the JSON."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import fmean

from icuas26_evaluation.common.grouping import grouped
from icuas26_evaluation.common.terminal import table_text
from icuas26_evaluation.common.text import counted, printable
from icuas26_evaluation.rulebooks.autopilot.scoring import (
    ENVIRONMENTS,
    EpisodeEnd,
    EpisodeScore,
    required_margin,
)


@dataclass(frozen=True)
class ClosestPoint:
    """When and where the clearance was least."""

    time: float
    position: tuple[float, ...]
    obstacle: str
    obstacle_point: tuple[float, ...]

    def __str__(self) -> str:
        x, y, z = self.position
        return f"to {self.obstacle}, at {self.time:.2f} s and ({x:.2f}, {y:.2f}, {z:.2f})"


@dataclass(frozen=True)
class ScoredFlight:
    """The result of one flight, recorded or flown here."""

    flight: str  # its file
    environment: str
    outcome: EpisodeEnd
    time: float
    min_clearance: float
    closest: ClosestPoint | None
    target_time: float
    terms: EpisodeScore
    notes: tuple[str, ...]
    picture: str | None = None

    def as_json(self) -> dict[str, object]:
        """With the score and its terms at the top level."""
        values = asdict(self)
        if self.picture is None:
            del values["picture"]
        terms = values.pop("terms")
        return {**values, **terms}

    def text(self) -> str:
        """A paragraph."""
        terms = self.terms
        success, time, safety = terms.success_term, terms.time_term, terms.safety_term
        where = self.closest or "(the cap: nothing came closer)"
        lines = [
            f"{self.flight}: {self.outcome} at {self.time:.2f} s ({self.environment})",
            f"  least clearance  {self.min_clearance:.3f} m {where}",
            f"  target time      {self.target_time:.2f} s",
            f"  terms            success {success:.3f}, time {time:.3f}, safety {safety:.3f}",
            f"  score            {terms.score:.5f}",
            *(f"  note: {note}" for note in self.notes),
        ]
        if self.picture:
            lines.append(f"  picture: {self.picture}")
        return "\n".join(map(printable, lines))


@dataclass(frozen=True)
class ChampionMargin:
    """A score against the champion's."""

    score: float  # the champion's
    required_margin: float
    margin: float
    met: bool

    def text(self) -> str:
        """A sentence."""
        return (
            f"The champion's margin is {'met' if self.met else 'not met'}: {self.margin:+.5f} "
            f"against {self.score:g}, where {self.required_margin:+.5f} is needed."
        )


@dataclass(frozen=True)
class ScoredFlights:
    """Many flights. If one could not be judged there is no mean, since it might be too high."""

    flights: Sequence[ScoredFlight]
    errors: Sequence[str]
    champion: float | None

    @property
    def mean(self) -> float | None:
        return None if self.errors else fmean(flight.terms.score for flight in self.flights)

    @property
    def challenge(self) -> ChampionMargin | None:
        if self.mean is None or self.champion is None:
            return None
        needed = required_margin(self.champion)
        met = self.mean >= self.champion + needed - 1e-12
        return ChampionMargin(self.champion, needed, self.mean - self.champion, met)

    def as_json(self) -> dict[str, object]:
        """`champion` is there only if one was given."""
        means = {
            name: {"flights": len(scores), "mean": fmean(scores)}
            for name, scores in self._scores_by_environment().items()
        }
        values: dict[str, object] = {
            "flights": [flight.as_json() for flight in self.flights],
            "errors": self.errors,
            "mean": self.mean,
            "by_environment": None if self.errors else means,
        }
        if self.champion is not None:
            values["champion"] = asdict(self.challenge) if self.challenge else None
        return values

    def text(self) -> str:
        """The means, and the champion's margin."""
        if self.errors:
            total = len(self.errors) + len(self.flights)
            return f"No mean: {len(self.errors)} of {total} flights could not be judged."
        groups = {
            "all": [flight.terms.score for flight in self.flights],
            **self._scores_by_environment(),
        }
        rows = [(name, len(scores), f"{fmean(scores):.5f}") for name, scores in groups.items()]
        text = table_text(("environment", "flights", "mean score"), rows)
        if unfinished := sum(flight.outcome is EpisodeEnd.UNFINISHED for flight in self.flights):
            text += f"\nThe mean includes {counted(unfinished, 'unfinished flight')}."
        return f"{text}\n\n{self.challenge.text()}" if self.challenge else text

    def _scores_by_environment(self) -> dict[str, list[float]]:
        flown = grouped(self.flights, lambda flight: flight.environment)
        return {
            name: [flight.terms.score for flight in flown[name]]
            for name in ENVIRONMENTS
            if name in flown
        }

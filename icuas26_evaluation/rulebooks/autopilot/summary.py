"""What the commands print about one flight and about many. The records' fields are the keys of the JSON."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

from icuas26_evaluation.common.terminal import table_text
from icuas26_evaluation.common.text import printable
from icuas26_evaluation.rulebooks.autopilot.scoring import (
    ENVIRONMENTS,
    Ending,
    EpisodeScore,
    required_margin,
)
from icuas26_evaluation.rulebooks.output import counted


@dataclass(frozen=True)
class ClosestPoint:
    """When and where the clearance was least."""

    time: float
    position: tuple[float, ...]
    obstacle: str
    obstacle_point: tuple[float, ...]


@dataclass(frozen=True)
class ScoredFlight:
    """The result of one flight, recorded or flown here."""

    flight: str  # its file
    environment: str
    outcome: Ending
    time: float
    min_clearance: float
    closest: ClosestPoint | None
    target_time: float
    terms: EpisodeScore
    notes: tuple[str, ...]
    picture: str | None = None

    def as_json(self) -> dict[str, Any]:
        """With the score and its terms at the top level."""
        values = asdict(self)
        if self.picture is None:
            del values["picture"]
        terms = values.pop("terms")
        return {**values, **terms}

    def text(self) -> str:
        """A paragraph."""
        terms = self.terms
        shares = f"success {terms.success_term:.3f}, time {terms.time_term:.3f}, safety {terms.safety_term:.3f}"
        lines = [
            f"{self.flight}: {self.outcome} at {self.time:.2f} s ({self.environment})",
            f"  least clearance  {self.min_clearance:.3f} m {self._where()}",
            f"  target time      {self.target_time:.2f} s",
            f"  terms            {shares}",
            f"  score            {terms.score:.5f}",
            *(f"  note: {note}" for note in self.notes),
            *([f"  picture: {self.picture}"] if self.picture else []),
        ]
        return "\n".join(map(printable, lines))

    def _where(self) -> str:
        if not self.closest:
            return "(the cap: nothing came closer)"
        x, y, z = self.closest.position
        return f"to {self.closest.obstacle}, at {self.closest.time:.2f} s and ({x:.2f}, {y:.2f}, {z:.2f})"


@dataclass(frozen=True)
class Challenge:
    """A score against the champion's."""

    score: float  # the champion's
    required_margin: float
    margin: float
    met: bool

    @classmethod
    def of(cls, score: float, champion: float) -> "Challenge":
        """Whether `score` takes the champion's place."""
        needed = required_margin(champion)
        return cls(champion, needed, score - champion, met=score >= champion + needed - 1e-12)

    def text(self) -> str:
        """A sentence."""
        figures = f"{self.margin:+.5f} against {self.score:g}, where {self.required_margin:+.5f} is needed"
        return f"The champion's margin is {'met' if self.met else 'not met'}: {figures}."


@dataclass(frozen=True)
class ScoredFlights:
    """Many flights. A mean that left out an unjudged one would flatter the pilot, so then there is none."""

    flights: Sequence[ScoredFlight]
    errors: Sequence[str]
    champion: float | None

    @property
    def mean(self) -> float | None:
        return None if self.errors else fmean(flight.terms.score for flight in self.flights)

    @property
    def challenge(self) -> Challenge | None:
        return None if self.mean is None or self.champion is None else Challenge.of(self.mean, self.champion)

    def as_json(self) -> dict[str, Any]:
        """`champion` is there only if one was given."""
        means = {name: {"flights": len(scores), "mean": fmean(scores)} for name, scores in self._scores().items()}
        values = {
            "flights": [flight.as_json() for flight in self.flights],
            "errors": self.errors,
            "mean": self.mean,
            "by_environment": None if self.errors else means,
        }
        return values if self.champion is None else {**values, "champion": self.challenge and asdict(self.challenge)}

    def text(self) -> str:
        """The means, and the champion's margin."""
        if self.errors:
            total = len(self.errors) + len(self.flights)
            return f"No mean: {len(self.errors)} of {total} flights could not be judged."
        groups = {"all": [flight.terms.score for flight in self.flights], **self._scores()}
        rows = [(name, len(scores), f"{fmean(scores):.5f}") for name, scores in groups.items()]
        text = table_text(("environment", "flights", "mean score"), rows)
        if unfinished := sum(flight.outcome is Ending.UNFINISHED for flight in self.flights):
            text += f"\nThe mean includes {counted(unfinished, 'unfinished flight')}."
        return f"{text}\n\n{self.challenge.text()}" if self.challenge else text

    def _scores(self) -> dict[str, list[float]]:
        scores: dict[str, list[float]] = {name: [] for name in ENVIRONMENTS}
        for flight in self.flights:
            scores[flight.environment].append(flight.terms.score)
        return {name: own for name, own in scores.items() if own}

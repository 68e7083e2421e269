"""What the command prints about one flight and about many."""

from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import Any

from icuas26_evaluation.rulebooks.autopilot.episode import Episode
from icuas26_evaluation.rulebooks.autopilot.scoring import ENVIRONMENTS, required_margin
from icuas26_evaluation.rulebooks.output import counted
from icuas26_evaluation.terminal import table_text

_UNFINISHED = "the recording stops before the episode ends, so it scores as a failure"


def describe(path: Path, episode: Episode) -> dict[str, Any]:
    flight, closest = episode.flight, episode.closest
    return {
        "flight": str(path),
        "environment": flight.scene.environment,
        "outcome": episode.outcome,
        "time": episode.time,
        "min_clearance": episode.min_clearance,
        "closest": closest
        and {
            "time": float(flight.times[closest.step]),
            "position": flight.positions[closest.step].tolist(),
            "obstacle": closest.obstacle,
            "obstacle_point": closest.point.tolist(),
        },
        "target_time": episode.target_time,
        **asdict(episode.score),
        "notes": flight.notes + ([_UNFINISHED] if episode.outcome == "unfinished" else []),
    }


def means(flights: list[dict[str, Any]]) -> dict[str, Any]:
    scores = {name: [flight["score"] for flight in flights if flight["environment"] == name] for name in ENVIRONMENTS}
    return {
        "mean": fmean(flight["score"] for flight in flights),
        "by_environment": {name: {"flights": len(own), "mean": fmean(own)} for name, own in scores.items() if own},
    }


def challenge(score: float, champion: float) -> dict[str, Any]:
    margin = required_margin(champion)
    met = score >= champion + margin - 1e-12
    return {"score": champion, "required_margin": margin, "margin": score - champion, "met": met}


def flight_text(flight: dict[str, Any]) -> str:
    terms = "success {success_term:.3f}, time {time_term:.3f}, safety {safety_term:.3f}".format(**flight)
    lines = [
        "{flight}: {outcome} at {time:.2f} s ({environment})".format(**flight),
        f"  least clearance  {_clearance(flight)}",
        f"  target time      {flight['target_time']:.2f} s",
        f"  terms            {terms}",
        f"  score            {flight['score']:.5f}",
        *(f"  note: {note}" for note in flight["notes"]),
    ]
    return "\n".join(lines + ([f"  picture: {flight['picture']}"] if "picture" in flight else []))


def means_text(report: dict[str, Any]) -> str:
    groups = {"all": {"flights": len(report["flights"]), "mean": report["mean"]}} | report["by_environment"]
    rows = [(name, group["flights"], f"{group['mean']:.5f}") for name, group in groups.items()]
    unfinished = sum(flight["outcome"] == "unfinished" for flight in report["flights"])
    remark = f"\nThe mean includes {counted(unfinished, 'unfinished flight')}." if unfinished else ""
    return table_text(("environment", "flights", "mean score"), rows) + remark


def challenge_text(champion: dict[str, Any]) -> str:
    figures = "{margin:+.5f} against {score:g}, where {required_margin:+.5f} is needed".format(**champion)
    return f"The champion's margin is {'met' if champion['met'] else 'not met'}: {figures}."


def _clearance(flight: dict[str, Any]) -> str:
    if not flight["closest"]:
        return f"{flight['min_clearance']:.3f} m (the cap: nothing came closer)"
    where = "to {obstacle}, at {time:.2f} s and ({position[0]:.2f}, {position[1]:.2f}, {position[2]:.2f})"
    return f"{flight['min_clearance']:.3f} m {where.format(**flight['closest'])}"

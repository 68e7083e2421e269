"""Compare the test search with random placement at an equal budget, against the practice pilot. PX4 is not run."""

import argparse
from collections.abc import Callable
from statistics import fmean, stdev

import numpy as np

from icuas26_evaluation.rulebooks.uav_testing import rules
from icuas26_evaluation.rulebooks.uav_testing.judging import judge_run
from icuas26_evaluation.rulebooks.uav_testing.obstacle import Layout, Obstacle
from icuas26_evaluation.rulebooks.uav_testing.placement import BOX_HEIGHT, Placer
from icuas26_evaluation.rulebooks.uav_testing.practice_pilot import fly
from icuas26_evaluation.rulebooks.uav_testing.search import Candidate, Search
from icuas26_evaluation.rulebooks.uav_testing.similarity import diversity
from icuas26_evaluation.rulebooks.uav_testing.trajectory import thin
from icuas26_evaluation.rulebooks.uav_testing.validity import check_layout
from icuas26_evaluation.terminal import table_text

# The shapes of the competition's three sample missions.
MISSIONS = [
    np.array([[0, 0], [3, 53]], dtype=float),
    np.array([[0, 0], [-7, 54], [-12, 0]], dtype=float),
    np.array([[0, 0], [3, 53], [-15, 54], [-18, 1]], dtype=float),
]


def anywhere(placer: Placer) -> Layout:
    uniform, boxes = placer.random.uniform, placer.random.randint(1, rules.LATEST.most_obstacles)
    while True:
        layout = [
            Obstacle(
                length=uniform(*rules.SIDE_RANGE),
                width=uniform(*rules.SIDE_RANGE),
                height=BOX_HEIGHT,
                x=uniform(*rules.AREA_X),
                y=uniform(*rules.AREA_Y),
                rotation=uniform(*rules.ROTATION_RANGE),
            )
            for _ in range(boxes)
        ]
        if check_layout(layout, rules.LATEST).valid:
            return layout


def across_path(placer: Placer) -> Layout:
    return placer.fresh(placer.random.randint(1, rules.LATEST.most_obstacles)) or across_path(placer)


def one_box_across_path(placer: Placer) -> Layout:
    return placer.fresh(1) or one_box_across_path(placer)


METHODS: dict[str, Callable[[Placer], Layout] | None] = {
    "search": None,
    "random, anywhere": anywhere,
    "random, across the path": across_path,
    "random, one box across the path": one_box_across_path,
}


def best_suite(place: Callable[[Placer], Layout] | None, seed: int, budget: int) -> list[Candidate]:
    """Every method's flights are ranked and thinned out by the same rule."""
    placer = Placer(MISSIONS[seed % len(MISSIONS)], seed)
    search = Search(placer, budget)
    for _ in range(budget):
        candidate = Candidate(place(placer)) if place else search.propose()
        if candidate:
            candidate.run = judge_run(candidate.layout, thin(*fly(candidate.layout, placer.waypoints)))
            search.record(candidate)
    return search.ranked(rules.TESTS_JUDGED)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", type=int, default=100)
    parser.add_argument("--seeds", type=int, default=6)
    parser.add_argument("--first-seed", type=int, default=100)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    rows = [("method", "failure score", "failing tests", "diversity", "search ahead")]
    scores = {}
    for name, place in METHODS.items():
        suites = [best_suite(place, seed, arguments.budget) for seed in seeds]
        scores[name] = totals = [sum(test.score for test in suite) for suite in suites]
        failing = fmean(sum(test.score > 0 for test in suite) for suite in suites)
        variety = fmean(diversity([test.layout for test in suite]) or 0.0 for suite in suites)
        ahead = sum(ours > theirs for ours, theirs in zip(scores["search"], totals, strict=True))
        spread = f"{fmean(totals):.1f} (sd {stdev(totals):.1f})"
        rows.append((name, spread, f"{failing:.1f}", f"{variety:.2f}", f"{ahead} of {len(seeds)}" if place else ""))
    print(f"Means over {len(seeds)} seeds, {arguments.budget} runs each, against the practice pilot. PX4 was not run.")
    print(table_text(rows[0], rows[1:]))


if __name__ == "__main__":
    main()

from functools import cache

import numpy as np
import pytest

from icuas26_evaluation.rulebooks.uav_testing.suite import Suite2025, rank_2025
from icuas26_evaluation.rulebooks.uav_testing.warping import GAMMA, average_trajectory, dtw_distance

SWERVE = [(0, 0, 0), (0, 0, 10), (0, 30, 10), (9, 50, 10)]


def crash(y, width=2):
    """A box on the path: 50 points in a flight of one minute."""
    return 2, width, 15, 0, y, 0, 0


def suite(cli, files, year, *names):
    return cli.json("uav-testing", "suite", *(files.folder / name for name in names))[str(year)]


def test_duplicates_invalid_tests_and_similar_flights(cli, files):
    for number, box in enumerate([crash(20), crash(20), crash(21), (2, 2, 5, 0, 25, 0, 0)]):
        files.test(box, name=f"tool/test_{number}.yaml")
        files.log(f"tool/test_{number}.ulg", *([SWERVE] if number == 2 else []))
    (new,), (old,) = (suite(cli, files, year, "tool")["suites"] for year in (2025, 2024))
    assert (new["failure"], new["diversity"]) == pytest.approx((100, 2 / 3))
    assert new["duplicates"] == {"test_1.yaml": "test_0.yaml"}
    assert (old["score"], list(old["similar"])) == (pytest.approx(150 * 3 / 4), ["test_1.yaml"])
    text = cli.text("uav-testing", "suite", files.folder / "tool", "--similar-below", 1e5)
    assert "test_2.yaml flies like test_0.yaml" in text
    assert "test_3.yaml is invalid (height)" in text


def test_twenty_are_judged_and_2024_estimates_the_rest(cli, files):
    for number in range(24):
        files.test(crash(12 + number), name=f"tool/test_{number}.yaml")
        if number >= 4:
            files.log(f"tool/test_{number}.ulg", seconds=6)
    report = cli.json("uav-testing", "suite", files.folder / "tool", "--similar-below", 0)
    (old,), (new,) = report["2024"]["suites"], report["2025"]["suites"]
    assert old["score"] == pytest.approx(20 * 500 + 4 * 250)
    assert [test["test"] for test in new["tests"]] == [
        f"test_{number}.yaml" for number in range(20)
    ]
    assert new["failure"] == pytest.approx(16 * 500)
    assert "no log, so a score of 0, for 4 tests" in new["notes"][0]


def test_logs_go_to_the_test_with_the_longest_matching_name(cli, files):
    for name, y in (("t1", 15), ("t1_b", 20)):
        files.test(crash(y), name=f"tool/{name}.yaml")
    for name in ("T1", "t1_run2", "t1/third", "t1_b-1", "t10"):
        files.log(f"tool/{name}.ulg", seconds=6)
    (report,) = suite(cli, files, 2025, "tool")["suites"]
    assert [len(test["runs"]) for test in report["tests"]] == [3, 1]
    assert "t10.ulg belongs to no test" in report["notes"][-1]


def test_generators_rank_over_case_studies(cli, files):
    for name, seconds in (("slow/cs1", 60), ("slow/cs2", 60), ("quick/cs1", 20)):
        files.test(crash(20), name=f"{name}/t.yaml")
        files.log(f"{name}/t.ulg", seconds=seconds)
    old, new = (suite(cli, files, year, "slow", "quick")["ranking"] for year in (2024, 2025))
    assert [(row["generator"], round(row["score"])) for row in old] == [
        ("quick", 150),
        ("slow", 100),
    ]
    assert [(row["rank"], row["failure_ranks"]) for row in new] == [(1, 3), (1, 3)]
    assert "a folder for each case study" in cli.error(
        "uav-testing", "suite", files.folder / "slow", files.folder / "quick/cs1"
    )
    assert "no .yaml test" in cli.error("uav-testing", "suite", files.folder)


def test_the_ranking_of_icst_2025_follows_from_its_published_scores():
    scores = {
        "Evolv-1": [(9.02, 0.88), (1.08, 0.82), (2.93, 0.85)],
        "PALM": [(0.14, 0.58), (3.58, 0.42), (0.80, 0.46)],
        "Surrealist": [(4.16, 0.21), (1.93, 0.20), (0.11, 0.18)],
        "TGen-UQ": [(0.50, 1.00), (1.44, 0.94), (0.00, 0.89)],
    }
    ranking = rank_2025(
        {name: dict(enumerate(Suite2025(*pair) for pair in row)) for name, row in scores.items()}
    )
    assert [row.generator for row in ranking] == list(scores)
    assert [(row.rank, row.weighted_ranks) for row in ranking] == [
        (1, 6),
        (2, 7.5),
        (3, 8.25),
        (3, 8.25),
    ]


def alignments(one, other, cost):
    """The cost of every alignment, listed in full."""

    @cache
    def ending_at(i, j):
        before = [
            total
            for a, b in ((i - 1, j), (i, j - 1), (i - 1, j - 1))
            if min(a, b) >= 0
            for total in ending_at(a, b)
        ]
        return [total + cost(one[i] - other[j]) for total in before or [0]]

    return np.array(ending_at(len(one) - 1, len(other) - 1))


@pytest.mark.parametrize("seed", range(3))
def test_warping_agrees_with_listing_every_alignment(seed):
    random = np.random.RandomState(seed)
    runs = [np.cumsum(random.uniform(0, 9, (length, 3)), axis=0) for length in (5, 4, 3)]
    assert dtw_distance(*runs[:2]) == pytest.approx(alignments(*runs[:2], np.linalg.norm).min())

    def soft_cost(centre):
        return sum(
            -GAMMA * np.log(np.exp(-alignments(centre, run, lambda d: d @ d) / GAMMA).sum())
            for run in runs
        )

    average = average_trajectory(runs)
    assert all(
        soft_cost(average) < soft_cost(average + random.normal(0, 0.5, average.shape))
        for _ in range(10)
    )


def test_the_specs_scheme_judges_every_test_with_three_boxes_five_runs_and_dtw(cli, files):
    for number in range(21):
        files.test(crash(12 + number), name=f"tool/test_{number}.yaml")
        files.log(f"tool/test_{number}.ulg", seconds=6)
    four = files.test(*map(crash, (12, 16, 20, 24)), name="tool/test_21.yaml")
    options = files.folder / "tool", "--year", "spec"
    (report,) = cli.json("uav-testing", "suite", *options)["spec"]["suites"]
    assert report["score"] == pytest.approx(21 * 500 * (1 - 20 / 22))
    text = cli.text("uav-testing", "suite", *options)
    assert "test_21.yaml is invalid (too_many)" in text
    assert "each test 5 times" in text
    assert not cli.json("uav-testing", "check", four, "--year", "spec")["tests"][0]["valid"]
    assert not cli.json("uav-testing", "judge", four, files.log(), "--year", "spec")["valid"]

"""`compare`, on logs whose figures are set here, against SciPy's own tests."""

import csv
import itertools
import json
import shutil
import uuid
from copy import deepcopy
from dataclasses import astuple, replace
from functools import cache
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats
from scipy.sparse import csgraph

from icuas26_evaluation import InputError
from icuas26_evaluation.cli.main import main
from icuas26_evaluation.practice import load_arrays, play
from icuas26_evaluation.practice.algorithms import load_algorithm
from icuas26_evaluation.practice.compare import plots
from icuas26_evaluation.practice.compare.gathering import gather
from icuas26_evaluation.practice.compare.intervals import (
    difference_of_shares,
    interquartile_mean,
    paired_shares_of,
    profile,
    share_of,
)
from icuas26_evaluation.practice.compare.trial import LowestBattery
from icuas26_evaluation.practice.playing import play_scenario
from icuas26_evaluation.practice.suites import SUITES
from icuas26_evaluation.record.header import Practice, SettingChange, SuiteScenario
from icuas26_evaluation.record.json_log import load_run, run_json
from icuas26_evaluation.record.run import conclude, in_order
from icuas26_evaluation.record.run_status import PlayState, RunStatus, write_status
from icuas26_evaluation.settings.layers import from_mapping
from support.idlers import IDLERS, play_idler
from support.missions import mission
from support.paths import REPO

SAMPLE = REPO / "test/samples/format_1/log_sample_pillars_1_5_70.0.json"


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    """Writes the log of a run that lasts `seconds`, and is connected for their first `share`."""

    @cache
    def flown(ending):
        return load_run(
            mission(hover=1.0, ending=ending)
            .write_logs(tmp_path_factory.mktemp(ending))
            .with_suffix(".json")
        )

    split = next(event for event in load_run(SAMPLE).events if event.code == "C2")
    years = itertools.count(1971)  # a team's logs that begin together would be of one flight

    def write(
        folder,
        team,
        share,
        *,
        world="a",
        seed=0,
        seconds=100.0,
        ending="home",
        what_if=(),
        suite=None,
        parameters=None,
        **settings,
    ):
        run = flown(ending)
        events = [
            replace(event, timestamp=seconds if event.timestamp > 3 else 0.0)
            for event in run.events
        ]
        events = in_order([*events, replace(split, timestamp=round(float(share) * seconds, 2))])
        header = replace(
            run.header,
            team=team,
            world=world,
            mode=settings.get("mode", "sim"),
            flight=uuid.uuid4().hex,
            started_at=f"{next(years)}-01-01T00:00:00",
            settings=run.header.settings | settings,
            practice=None if seed is None else Practice(seed, {}, suite, parameters or {}),
            what_if=what_if,
            judged_at=None,  # or the folder would be expected to have a ledger
        )
        measured = replace(run.summary, measured_until=seconds, all_in_base=(), trace=None)
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"log_{header.flight}.json"
        path.write_text(run_json(conclude(header, events, measured)))
        return path

    return write


@pytest.fixture
def compare(tmp_path, capsys, monkeypatch):
    """Gives the command's JSON. Drawing takes a second, so it is done only on request."""

    def compare(*words, draw=False):
        capsys.readouterr()
        with monkeypatch.context() as patch:
            if not draw:
                patch.setattr(plots, "write_plots", lambda *_: ([], []))
            assert (
                main(
                    [
                        "compare",
                        *map(str, words or [tmp_path]),
                        "--out",
                        str(tmp_path / "out"),
                        "--json",
                    ]
                )
                == 0
            )
        return json.loads(capsys.readouterr().out)

    return compare


def interval(row, name="connected_share"):
    return pytest.approx((row[f"{name}_low"], row[f"{name}_high"]), abs=1e-4)


def shares(count, seed):
    return np.random.default_rng(seed).integers(30, 70, count) / 100


def paired_interval(differences):
    return stats.t.interval(0.95, len(differences) - 1, differences.mean(), stats.sem(differences))


def test_in_one_world_seeds_are_paired(write, compare, tmp_path):
    ours, theirs = shares(7, 1), shares(6, 2)
    for team, values in (("mine", ours), ("relay", theirs)):
        for seed, share in enumerate(values):
            write(tmp_path, team, share, seed=seed)
    write(tmp_path, "mine", ours[0], seed=0)  # the same episode again is no more evidence
    result = compare()
    (relay, mine), (difference,) = result["means"], result["differences"]
    assert (relay["contender"], mine["runs"], mine["n"], mine["unit"]) == ("relay", 8, 7, "seed")
    assert mine["connected_share"] == pytest.approx(ours.mean(), abs=1e-4)
    assert interval(mine) == stats.t.interval(0.95, 6, ours.mean(), stats.sem(ours))
    assert (difference["n"], difference["unit"]) == (6, "seed")
    assert interval(difference) == paired_interval(ours[:6] - theirs)


def test_with_several_worlds_each_counts_once(write, compare, tmp_path):
    ours, theirs = shares(15, 3).reshape(5, 3), shares(12, 4).reshape(4, 3)
    for team, values in (("mine", ours), ("relay", theirs)):
        for (world, seed), share in np.ndenumerate(values):
            write(tmp_path / team, team, share, world=f"w{world}", seed=seed)
    result = compare(tmp_path / "mine", tmp_path / "relay")
    mine, (difference,) = result["means"][1], result["differences"]
    assert interval(mine) == stats.t.interval(0.95, 4, ours.mean(), stats.sem(ours.mean(axis=1)))
    assert interval(difference) == paired_interval((ours[:4] - theirs).mean(axis=1))
    assert [warning[:28] for warning in result["warnings"]] == ["Not all flew the same worlds"]


def test_runs_without_seeds_are_not_paired_and_folders_part_one_name(write, compare, tmp_path):
    before, after = shares(4, 5), shares(7, 6)
    for folder, values in (("before", before), ("after", after)):
        for share in values:
            write(tmp_path / folder, "team", share, seed=None)
    (difference,) = compare(tmp_path / "before", tmp_path / "after")["differences"]
    assert (difference["contender"], difference["baseline"], difference["unit"]) == (
        "team (after)",
        "team (before)",
        "run",
    )
    gap = after.mean() - before.mean()
    assert difference["connected_share"] == pytest.approx(gap, abs=1e-4)
    for end in (
        difference["connected_share_low"],
        difference["connected_share_high"],
    ):  # where the test tips
        assert stats.ttest_ind(after - end, before, equal_var=False).pvalue == pytest.approx(
            0.05, abs=1e-3
        )
    assert [mean["runs"] for mean in compare(tmp_path)["means"]] == [11]
    by_folder = compare(
        tmp_path / "before", tmp_path / "after", "--by", "folder", "--baseline", "After"
    )
    assert [mean["contender"] for mean in by_folder["means"]] == ["after", "before"]


@pytest.mark.parametrize(("hits", "count"), [(0, 5), (3, 7), (10, 10), (1, 1)])
def test_a_share_has_an_exact_interval(hits, count):
    estimate = share_of([1.0] * hits + [0.0] * (count - hits))
    assert (estimate.low, estimate.high) == pytest.approx(
        tuple(stats.binomtest(hits, count).proportion_ci())
    )


@pytest.mark.parametrize("count", [1, 3, 5, 12, 30])
def test_a_difference_in_valid_runs_is_covered_whatever_the_true_shares(count):
    """Summed over every outcome, for pairs that are won or lost and for two sets of runs."""
    outcomes = np.array(list(np.ndindex(count + 1, count + 1)))
    ones, others = outcomes.T
    possible = outcomes[ones + others <= count]
    paired = [
        paired_shares_of([1] * won + [-1] * lost + [0] * (count - won - lost))
        for won, lost in possible
    ]
    unpaired = [
        difference_of_shares(*([1] * hits + [0] * (count - hits) for hits in outcome))
        for outcome in outcomes
    ]
    for one, other in np.random.default_rng(0).dirichlet([0.5] * 3, 60)[:, :2]:
        with_ties = np.column_stack([possible, count - possible.sum(axis=1)])
        for estimates, chances in (
            (paired, stats.multinomial.pmf(with_ties, count, [one, other, 1 - one - other])),
            (unpaired, stats.binom.pmf(ones, count, one) * stats.binom.pmf(others, count, other)),
        ):
            assert (
                chances @ [estimate.low <= one - other <= estimate.high for estimate in estimates]
                >= 0.95
            )
    assert paired_shares_of([1] * count).excludes_zero == (count > 5)


def test_a_run_in_a_slow_simulator_is_pointed_out(write, compare, tmp_path):
    log = write(tmp_path, "A", 0.5, seed=None)
    document = json.loads(log.read_text())
    document["summary"]["real_time_factor"] = 0.3
    log.write_text(json.dumps(document))
    result = compare()
    assert result["warnings"] == [
        "A has 1 of 1 runs marked 'slow simulator', which count all the same."
    ]
    assert "slow simulator (0.30" in result["runs"][0]["marks"]


def test_every_run_counts_unless_the_contender_is_not_to_blame(write, compare, tmp_path):
    valid = write(tmp_path / "valid", "A", 0.8, seed=0)
    write(tmp_path / "void", "A", 0.4, seed=1, ending="crash")
    assert (
        main(
            [
                "rule",
                str(write(tmp_path / "annulled", "A", 0.1, seed=2)),
                "annul",
                "--reason",
                "power cut",
            ]
        )
        == 0
    )
    outdated = write(tmp_path / "not_played", "A", 0.9, seed=3)
    header = load_run(valid).header
    for seed, (folder, state, files) in enumerate(
        [
            ("not_played", "not_played", (outdated.name,)),
            ("lost", "lost", ()),
            ("gone", "played", ("log.json",)),
        ],
        3,
    ):
        write_status(
            tmp_path / folder,
            RunStatus(
                PlayState(state), "", "", replace(header, practice=Practice(seed, {})), files
            ),
        )
    result = compare()
    (mean,), runs = result["means"], {run["status"]: run for run in result["runs"]}
    assert [mean[key] for key in ("runs", "valid", "void", "lost", "left_out")] == [3, 1, 1, 1, 3]
    assert (mean["valid_share"], mean["connected_share"]) == (0.3333, 0.4)
    assert (runs["void"]["score"], runs["valid"]["score"] > 0) == (0, True)
    assert mean["score"] == pytest.approx(runs["valid"]["score"] / 3, abs=1e-3)
    assert len(result["warnings"]) == 4


def test_the_terminal_shows_each_figure_over_its_interval(write, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(plots, "write_plots", lambda *_: ([], []))
    for seed, (theirs, ours) in enumerate([(0.5, 0.7), (0.6, 0.81), (0.7, 0.89)]):
        write(tmp_path, "relay", theirs, seed=seed)
        write(tmp_path, "mine", ours, seed=seed, ending="home" if seed else "crash")
    assert main(["compare", str(tmp_path)]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[0] == "num_robots=1, comm_range=70"
    for line, start in zip(
        lines[2:8],
        (
            "relay 100% 60.0%",
            "3 runs [29, 100] [35.2, 84.8]",
            "mine 67% 80.0%",
            "3 runs, 1 void",
            "mine - relay -33% *+20.0%",
            "3 paired seeds [-91, 70] [17.5, 22.5]",
        ),
        strict=True,
    ):
        assert line.startswith(start)


def test_one_run_or_equal_runs_have_no_interval(write, compare, tmp_path):
    for team, seed in (("once", 0), ("same", 0), ("same", 1), ("same", 2)):
        write(tmp_path, team, 0.7, seed=seed)
    result = compare()
    assert [row["connected_share_low"] for row in (*result["means"], *result["differences"])] == [
        None
    ] * 3


def test_scores_share_one_reference_time(write, compare, tmp_path):
    logs = [
        write(tmp_path, team, 0.5, seconds=seconds)
        for team, seconds in (("long", 4000), ("short", 2000))
    ]
    write(tmp_path, "void", 0.9, seconds=9000, ending="crash")
    assert [load_run(log).summary.score.items[1].points for log in logs] == [30, 30]
    (tmp_path / "weights.yaml").write_text("connectivity_points: 0\ntarget_points: 0\n")
    result = compare(tmp_path, "--scoring", tmp_path / "weights.yaml")
    assert {run["contender"]: round(run["score"]) for run in result["runs"]} == {
        "long": 30,
        "short": 15,
        "void": 0,
    }


def test_a_flight_counts_once_and_unlike_runs_are_not_averaged(write, compare, tmp_path):
    flown = write(tmp_path, "A", 0.5, seed=None)
    shutil.copy(flown, tmp_path / "copy.json")
    write(tmp_path, " a", 0.7, seed=None)
    write(
        tmp_path,
        "A",
        0.2,
        seed=None,
        comm_range=3.0,
        what_if=(SettingChange("comm_range", 70.0, 3.0),),
    )
    write(tmp_path, "A", 0.3, seed=None, mode="hardware")
    write(tmp_path, "A", 0.4)
    means = compare(tmp_path, tmp_path)["means"]
    assert {
        (mean["contender"].strip().lower(), mean["runs"], mean["connected_share"]) for mean in means
    } == {
        ("a (simulator)", 2, 0.6),
        ("a (simulator, what-if)", 1, 0.2),
        ("a (hardware)", 1, 0.3),
        ("a (practice)", 1, 0.4),
    }


def test_two_versions_of_an_algorithm_are_two_contenders(write, compare, tmp_path):
    for seed, version in enumerate(("aaaaaa", "bbbbbb")):
        log = write(tmp_path / version, "mine:Mine", 0.5, seed=seed)
        write_status(
            log.parent, RunStatus(PlayState.PLAYED, "", version, load_run(log).header, (log.name,))
        )
    shutil.copy(log, tmp_path / "a_copy_without_its_ticket.json")
    assert sorted(mean["contender"] for mean in compare()["means"]) == [
        "mine:Mine (code aaaaaa)",
        "mine:Mine (code bbbbbb)",
    ]


@pytest.mark.slow
def test_users_text_stays_text_in_the_files_and_format_1_is_drawn(write, compare, tmp_path):
    names = ["=1+1", "_hidden $x^{$ <b>&\x1b[2J"]
    for name in names:
        write(tmp_path / "new", name, 0.5)
    result = compare(tmp_path / "new", SAMPLE.parent, draw=True)
    assert [run["contender"] for run in result["runs"]].count("sample") == 1
    with (tmp_path / "out/means.csv").open(encoding="utf-8-sig") as file:
        assert {row["contender"] for row in csv.DictReader(file)} == {
            "'=1+1",
            r"_hidden $x^{$ <b>&\x1b[2J",
            "sample",
        }
    table = (tmp_path / "out/table.tex").read_text()
    assert (
        r"{\_hidden \$x\textasciicircum{}\{\$ \textless{}b\textgreater{}\&\textbackslash" in table
    )
    for name in ("connectivity_vs_range", "battery_over_time", "performance_profile"):
        texts = set(ElementTree.parse(tmp_path / f"out/{name}.svg").getroot().itertext())
        assert {"=1+1", r"_hidden $x^{$ <b>&\x1b[2J", "sample"} <= texts
        pdf = (tmp_path / f"out/{name}.pdf").read_bytes()
        assert (b"/FontFile2" in pdf, b"/Type3" in pdf, b"/Subtype /Image" in pdf) == (
            True,
            False,
            False,
        )


def test_a_suite_is_one_mean_by_its_own_scoring_and_a_variant_is_another(write, compare, tmp_path):
    for seed in range(24):
        scenario = SuiteScenario("central-v1", "abcd"[seed % 4], seed, "test")
        flown = {"world": f"w{seed}", "seconds": 450, "comm_range": 5.0 + seed, "suite": scenario}
        write(tmp_path, "A", 0.2 + seed % 4 / 5, **flown)
    for other in ({"changed": ("comm_range",)}, {"split": "training"}):
        write(tmp_path, "A", 0.5, **flown | {"suite": replace(scenario, **other)})
    write(tmp_path, "A", 0.5, **flown, what_if=(SettingChange("ceiling", 3.0, 9.0),))
    write(tmp_path, "A", 0.5, **flown, parameters={"gain": 2.0})
    (tmp_path / "weights.yaml").write_text("reference_time: 10")
    labels = ("--label", "A (gain=2)=x=y", "--label", "A=Ours", "--baseline", "Ours")
    result = compare(tmp_path, "--scoring", tmp_path / "weights.yaml", *labels)
    assert {(mean["contender"], mean["suite"], mean["runs"]) for mean in result["means"]} == {
        ("Ours", "central-v1", 24),
        ("Ours", "central-v1 on training seeds", 1),
        ("Ours", "part of a variant of central-v1", 1),
        ("A (what-if)", "part of a variant of central-v1", 1),
        ("x=y", "part of central-v1", 1),
    }
    assert (result["baseline"], result["reference_time"]) == ("Ours", 900)
    families = {
        row["family"]: row["connected_share"] for row in result["families"] if row["n"] == 6
    }
    assert families == {"a": 0.1, "b": 0.2, "c": 0.3, "d": 0.4}


def test_the_bootstrap_resamples_each_family_on_its_own():
    strata = np.random.default_rng(0).normal([[20], [40], [60], [80]], 3, (4, 6))
    stratified, pooled = interquartile_mean(strata), interquartile_mean([strata.ravel()])
    assert stratified.mean == pytest.approx(stats.trim_mean(strata.ravel(), 0.25))
    middle = stats.sem(strata[1:3], axis=1, ddof=0)  # the outer families are trimmed off
    assert stratified.high - stratified.low == pytest.approx(1.96 * np.hypot(*middle), rel=0.1)
    assert pooled.high - pooled.low > 20
    between, within = profile(strata, np.array([50, np.median(strata[3])]))
    assert (astuple(between), within.mean) == ((0.5, 0.5, 0.5), 3 / 24)
    assert within.low < within.mean < within.high
    assert interquartile_mean([[1.0], [2.0], [4.0]]).low == 1


@pytest.mark.slow
def test_every_metric_and_plot_ranks_the_idlers_last(compare, tmp_path):
    """The plots draw the connected share, the mission time, the score and the battery's curve."""
    baselines = ("relay", "fiedler")
    for seed in (4, 9):  # in the first alone, which is small, UAVs parked in a line are a success
        scenario = SUITES["central-v1"].scenario(seed, from_mapping({"record": False}, "test"))
        for name in baselines:
            play_scenario(load_algorithm(name), scenario.with_team(name), seed, tmp_path)
        for idler in IDLERS:
            play_idler(idler, scenario, seed, tmp_path)
    means = {mean["contender"]: mean for mean in compare(tmp_path)["means"]}
    metrics = [name.removesuffix("_low") for name in means["relay"] if name.endswith("_low")]
    assert (len(means), len(metrics)) == (len(IDLERS) + 2, 6)
    for run in gather([tmp_path], "", {}, (), by_folder=False).trials:
        reach = run.battery.times[-1] if run.battery else 0
        means[run.name]["battery_curve"] = max(means[run.name].get("battery_curve", 0), reach)
    for name in (*metrics, "battery_curve"):
        worst = min(means[baseline][name] for baseline in baselines)
        ahead = [idler for idler in IDLERS if means[idler.__name__][name] >= worst]
        assert ahead == [], name


@pytest.mark.slow
def test_a_users_metric_gets_the_arrays_and_may_leave_a_run_out(compare, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "heights.py").write_text(
        "def depth(arrays):\n"
        "    print('chatter')\n"
        "    return -arrays.positions[:, 0, 2].max() if arrays.run.verdict.valid else None"
    )
    for team, ending in (("A", "home"), ("B", "crash")):
        mission(team, noise=team, ending=ending).write_logs(tmp_path / team, team * 32)
    means = compare(tmp_path, "--metric", "heights.py:depth")["means"]
    assert [mean["own_depth"] for mean in means] == [pytest.approx(-2, abs=0.05), None]


@pytest.mark.slow
def test_the_arrays_agree_with_the_simulator_and_the_log(tmp_path):
    seen = []

    class Watched(load_algorithm("follow")):
        def act(self, observation):
            seen.append(deepcopy(observation))
            return super().act(observation)

    episode = play(Watched, out=tmp_path, comm_range=3, num_robots=2, mission_timeout=40)
    arrays = load_arrays(episode.paths["JSON log"])
    assert arrays.names == ("cf_1", "cf_2", "AGV", "base")
    truth = seen[-len(arrays.times) + 1 :]
    assert arrays.positions[:-1, :2] == pytest.approx(np.array([one.positions for one in truth]))
    assert arrays.batteries[:-1] == pytest.approx(
        np.array([one.batteries for one in truth]), abs=0.2
    )
    laplacians = [csgraph.laplacian(links.astype(float)) for links in arrays.links]
    assert arrays.fiedler == pytest.approx(np.linalg.eigvalsh(laplacians)[:, 1], abs=1e-3)
    share = episode.run.summary.connectivity.connected_share
    assert 0.1 < share < 0.9
    assert np.mean(arrays.fiedler > 0) == pytest.approx(share, abs=0.01)
    assert load_arrays(SAMPLE).times[-1] == pytest.approx(
        load_run(SAMPLE).summary.duration, abs=0.2
    )
    episode.paths["Recording"].unlink()
    with pytest.raises(InputError, match="not beside the log"):
        load_arrays(episode.paths["JSON log"])


def test_the_battery_curve_falls_to_zero_with_the_median_run():
    curves = [
        LowestBattery(step, np.linspace(90, 90 - end, int(end / step) + 1))
        for step, end in ((1, 10), (2, 20), (0.5, 70))
    ]
    times, (_, median, _) = plots.battery_quartiles(curves)
    assert median == pytest.approx(np.where(times <= 20, 90 - times, 0))


@pytest.mark.parametrize("in_the_way", ["runs.csv", "connectivity_vs_range.pdf"])
def test_a_users_file_is_not_replaced(in_the_way, write, tmp_path, capsys):
    write(tmp_path, "A", 0.5)
    (tmp_path / in_the_way).write_text("%PDF mine")
    assert main(["compare", str(tmp_path), "--out", str(tmp_path)]) == 2
    assert (in_the_way in capsys.readouterr().err, (tmp_path / in_the_way).read_text()) == (
        True,
        "%PDF mine",
    )


def test_bad_input_is_named(write, tmp_path, capsys, monkeypatch):
    def error(*words):
        assert main(["compare", str(tmp_path), *words]) == 2
        return capsys.readouterr().err

    assert "holds no JSON log" in error()
    write(tmp_path, "A", 0.5)
    assert "there are A" in error("--baseline", "B")
    assert "with one of A" in error("--label", "B=C")
    assert "no such function" in error("--metric", "math:nothing")
    assert "recording" in error("--metric", "math:sqrt")
    (tmp_path / "run.ticket").write_text("{")
    assert "run.ticket: is damaged" in error()
    monkeypatch.setattr("icuas26_evaluation.jury.log_files.MOST_LOGS", 0)
    assert "the limit is 0" in error()

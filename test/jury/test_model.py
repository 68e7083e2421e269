"""Random competitions, played through the commands and through a short model of the rules."""

import json
import os
import random
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest

from icuas26_evaluation import judge
from icuas26_evaluation.ranking.exports import standings_json
from icuas26_evaluation.ranking.standings import rank_folder
from support.commands import icuas26_eval, sync_script
from support.flights import start_of
from support.missions import mission, overheard, write_bag_of
from support.pages import page_words

SEEDS = range(int(os.environ.get("MODEL_SEEDS", "1")))
BEST_RUNS, FLOWN, PROTESTED = 2, 70.0, 1.2
SPELLINGS = {"Équipe": ("Équipe", "equipe"), "O'Hare": ("O'Hare", "O\u2019Hare")}
CRASH = "3.00: UAVs ['cf_1'] have collided with an obstacle.\n"


@dataclass
class Flown:
    """A flight, and all that the jury has done about it."""

    team: str
    crashed: bool
    scores: dict  # the machine's, by range
    logs: list  # those judged at the range that was flown
    script: object
    recording: Path
    reach: float = FLOWN
    rulings: list = field(default_factory=list)  # (word, points, crashed by then); None if undone


def outcome(flight):
    """The last word stands, but excuses no later crash. Deductions add up."""
    status, score = "void" if flight.crashed else "valid", flight.scores[flight.reach]
    for word, points, knew_of_crash in filter(None, flight.rulings):
        is_overtaken = word == "valid" and flight.crashed and not knew_of_crash
        status, score = "void" if is_overtaken else word or status, score - points
    return status, round(max(score, 0), 2)


def figure(runs):
    """The mean of the best runs. A void run fills a place at zero, and an annulled run none."""
    places = [score * (status == "valid") for status, score in runs if status != "annul"]
    best = sorted(places, reverse=True)[:BEST_RUNS]
    return sum(best) / max(len(best), 1)


def total(flights, team, penalties):
    """The sum of a team's figures, one for each scenario, less its penalties."""
    own = [flight for flight in flights if flight.team == team]
    tables = [[outcome(run) for run in own if run.reach == reach] for reach in (FLOWN, PROTESTED)]
    return max(sum(map(figure, tables)) - penalties[team], 0)


def team_of(spelling):
    return next(team for team, spellings in SPELLINGS.items() if spelling in spellings)


def status_in(verdict):
    return "annul" if verdict["annulled"] else verdict["status"]


def told_by(document):
    return status_in(document["verdict"]), document["summary"]["score"]["total"]


class Competition:
    """Each move changes the folder through the commands, and the model by hand."""

    def __init__(self, seed, pool, home, command):
        self.chance, self.home, self.command = random.Random(seed), home, command
        self.unflown = self.chance.sample(pool, len(pool))
        self.folder, self.flights, self.moves = home / "results", [], []
        self.penalties = dict.fromkeys(SPELLINGS, 0)
        self.scoring = home / "scoring.yaml"
        self.scoring.write_text(f"reference_time: 600\nbest_runs: {BEST_RUNS}\n")

    def new_name(self):
        return f"{self.chance.getrandbits(64):016x}"

    def rule(self, log, *words):
        self.command("rule", log, *words, "--reason", "seen on video")

    def any_log(self, flight):
        return self.chance.choice(flight.logs)

    def judged(self, source, *words, folder=None):
        out = (folder or self.folder) / self.new_name()
        printed = self.command("judge", source, "--out", out, *words)
        (log,) = out.glob("*.json")
        return log, printed

    def fly(self, _):
        script, crashed, scores = self.unflown.pop()
        team = self.chance.choice(list(SPELLINGS))
        script.settings = replace(script.settings, team_name=self.chance.choice(SPELLINGS[team]))
        text = script.write_logs(self.folder, name := self.new_name())
        logs, recording = [text.with_suffix(".json")], text.with_suffix(".mcap")
        self.flights.append(Flown(team, crashed, scores, logs, (script, name), recording))

    def second_referee(self, flight):
        script, name = flight.script
        text = overheard(script).write_logs(self.folder / "laptop", self.new_name(), start_of(name))
        flight.logs.append(text.with_suffix(".json"))

    def bag(self, flight):
        bag = write_bag_of(flight.script[0], self.home / self.new_name())
        flight.logs.append(self.judged(bag, "--world", "pillars_1")[0])

    def judge_again(self, flight):
        flight.logs.append(self.judged(flight.recording)[0])

    def protest(self, flight):
        self.judged(flight.recording, "--set", f"comm_range={PROTESTED}")

    def upheld_protest(self, flight):
        self.rule(self.judged(flight.recording, "--set", f"comm_range={PROTESTED}")[0], "--adopt")
        flight.reach = PROTESTED
        flight.rulings.append((None, 0, "adoption"))

    def decide(self, flight, word):
        self.rule(self.any_log(flight), word)
        flight.rulings.append((word, 0, flight.crashed))

    def uphold(self, flight):
        self.decide(flight, "valid")

    def void(self, flight):
        if outcome(flight)[0] != "annul":  # or it would take a place again, which is no penalty
            self.decide(flight, "void")

    def annul(self, flight):
        self.decide(flight, "annul")

    def deduct(self, flight):
        self.rule(self.any_log(flight), "--deduct", points := self.chance.choice([1, 2.5, 90]))
        flight.rulings.append((None, points, False))

    def deduct_at_once(self, flight):
        commands = [("rule", self.any_log(flight), "--deduct", 1, "--reason", "late")] * 3
        with ThreadPoolExecutor() as threads:
            for done in threads.map(lambda words: icuas26_eval(*words), commands):
                assert done.returncode == 0, done.stderr
        flight.rulings += [(None, 1, False)] * len(commands)

    def withdraw(self, _):
        standing = [(run, n) for run in self.flights for n, old in enumerate(run.rulings) if old]
        if standing:
            flight, index = self.chance.choice(standing)
            self.rule(self.any_log(flight), "--withdraw", index + 1)
            flight.rulings[index] = None
            flight.reach = PROTESTED if (None, 0, "adoption") in flight.rulings else FLOWN

    def synced(self, log):
        done = sync_script(log.with_suffix(".txt"))
        assert done.returncode == 0, done.stderr
        return log.with_suffix(".txt")

    def add_crash(self, flight):
        if not flight.crashed:
            text = self.synced(self.any_log(flight))
            text.write_text(CRASH + text.read_text())
            flight.crashed = "by hand"
            self.synced(text)

    def take_crash_back(self, _):
        for flight in (flight for flight in self.flights if flight.crashed == "by hand"):
            text = self.synced(self.any_log(flight))
            lines = text.read_text().splitlines(keepends=True)
            text.write_text("".join(line for line in lines if "collided" not in line))
            flight.crashed = False
            self.synced(text)

    def penalise_team(self, flight):
        spelling = self.chance.choice(SPELLINGS[flight.team])
        self.rule(self.folder, "--team", spelling, "--deduct", 2)
        self.penalties[flight.team] += 2

    def rule_in_a_copy(self, flight):
        copy = shutil.copytree(self.folder, self.home / self.new_name())
        log = copy / self.any_log(flight).relative_to(self.folder)
        self.rule(log, "void" if outcome(flight)[0] == "valid" else "valid", "--deduct", 7)

    def zip_and_unzip(self, _):
        archive = shutil.make_archive(self.home / self.new_name(), "zip", self.folder)
        shutil.rmtree(self.folder)
        shutil.unpack_archive(archive, self.folder)
        for path in sorted(self.folder.rglob("*")):
            os.utime(path, (self.chance.uniform(4e8, 2e9),) * 2)

    def lose_logs(self, flight):
        for log in flight.logs:
            data = log.read_bytes()
            log.write_bytes(data[: self.chance.randrange(len(data) * 9 // 10)])
            if self.chance.random() < 0.5:
                log.unlink()
        standings = self.standings()
        assert flight.team in [team_of(place["team"]) for place in standings["overall"]]
        assert standings["provisional"] or flight.reach != FLOWN or outcome(flight)[0] == "annul"
        flight.logs = [self.judged(flight.recording)[0]]

    def cut_ledger(self, _):
        with (self.folder / "rulings.jsonl").open("a") as ledger:
            ledger.write('{"kind": "decided", "capt')

    def standings(self):
        return json.loads(standings_json(rank_folder(self.folder, str(self.scoring))))

    def totals(self):
        teams = {flight.team for flight in self.flights}
        return {team: total(self.flights, team, self.penalties) for team in teams}

    def check(self, standings):
        """Gives the totals that were ranked."""
        runs = [
            (team_of(row["team"]), table["comm_range"], run["status"][:5], run["score"])
            for table in standings["scenarios"]
            for row in table["standings"]
            for run in row["runs"]
        ]
        expected = [(flight.team, flight.reach, *outcome(flight)) for flight in self.flights]
        assert sorted(runs) == sorted(expected), self.moves
        totals = {team_of(place["team"]): place["total"] for place in standings["overall"]}
        assert totals == pytest.approx(self.totals(), abs=0.011), self.moves
        return totals

    def play(self):
        harmful = [self.void, self.deduct, self.deduct_at_once, self.add_crash, self.penalise_team]
        moves = [*harmful, self.uphold, self.annul, self.withdraw, self.take_crash_back]
        moves += [self.second_referee, self.bag, self.judge_again, self.protest]
        moves += [self.upheld_protest, self.rule_in_a_copy, self.zip_and_unzip, self.lose_logs]
        moves += [self.cut_ledger, self.void, self.withdraw, *[self.fly] * (len(self.unflown) - 2)]
        before = {}
        for move in [self.fly, self.fly, *self.chance.sample(moves, len(moves))]:
            index = self.chance.randrange(len(self.flights) or 1)
            self.moves.append((move.__name__, index))
            move(self.flights[index] if self.flights else None)
            after = self.check(self.standings())
            if move in harmful:
                assert all(after[team] <= before[team] for team in before), self.moves
            before = after

    def check_rank_and_publish(self):
        options, site = ("--scoring", self.scoring), self.home / "site"
        printed = self.command("rank", self.folder, "--json", *options)
        standings = json.JSONDecoder().raw_decode(printed)[0]
        self.check(standings)
        self.command("publish", self.folder, "--out", site, "--open", *options)
        pages = {path.parent: page_words(path) for path in site.glob("teams/*/index.html")}
        for place in standings["overall"]:
            heading = f"unofficial scores {place['team']} "
            ((home, words),) = (page for page in pages.items() if heading in page[1])
            assert f"with a total of {place['total']:.2f}" in words
            own = [flight for flight in self.flights if flight.team == team_of(place["team"])]
            assert len(list(home.glob("run-*.html"))) == len(own)

    def check_compare(self):
        options = ("--out", self.home / "comparison", "--scoring", self.scoring, "--json")
        compared = json.JSONDecoder().raw_decode(self.command("compare", self.folder, *options))[0]
        runs = [
            (team_of(row["contender"]), row["comm_range"], row["status"][:5], row["score"] or 0)
            for row in compared["runs"]
            if "what-if" not in row["contender"]
        ]
        expected = [
            (flight.team, flight.reach, status, score * (status == "valid"))
            for flight in self.flights
            for status, score in [outcome(flight)]
        ]
        assert sorted(runs) == sorted(expected), self.moves

    def check_one_flight(self, flight):
        status, score = outcome(flight)
        run = judge(flight.recording, comm_range=flight.reach)
        ruled = "annul" if run.verdict.annulled else run.verdict.status
        assert (ruled, run.summary.score.total) == (status, score), self.moves
        setting = ("--set", f"comm_range={flight.reach}")
        log, printed = self.judged(flight.recording, *setting, folder=self.home)
        assert told_by(json.loads(log.read_text())) == (status, score), self.moves
        assert "Carried over" in printed or not any(flight.rulings)
        as_flown, log = outcome(replace(flight, reach=FLOWN)), self.any_log(flight)
        self.command("report", log, "--out", page := self.home / "report.html")
        words = page_words(page)
        assert re.search(rf"Run \w{{6}}: {as_flown[0]}", words), self.moves
        assert f"Unofficial score {as_flown[1]:.2f}" in words, self.moves
        self.synced(log)
        assert told_by(json.loads(log.read_text())) == as_flown, self.moves


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    """Flights, each with the machine's scores from a folder in which nothing is ever ruled."""
    flights = []
    for number in range(5):
        crashed = number == 0
        ending = "crash" if crashed else "home"
        script = mission(hover=2 + number, noise=number, finds=number % 3, ending=ending)
        recording = script.write_logs(tmp_path_factory.mktemp("pool")).with_suffix(".mcap")
        runs = {reach: judge(recording, comm_range=reach) for reach in (FLOWN, PROTESTED)}
        flights.append((script, crashed, {r: run.summary.score.total for r, run in runs.items()}))
        assert len(set(flights[-1][2].values())) == 2
    return flights


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_every_command_agrees_with_the_model(seed, pool, tmp_path, command):
    competition = Competition(seed, pool, tmp_path, command)
    competition.play()
    competition.check_rank_and_publish()
    competition.check_compare()
    for flight in competition.chance.sample(competition.flights, 2):
        competition.check_one_flight(flight)

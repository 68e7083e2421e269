"""Which scenario of the plan each run belongs to, and which runs are outside it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from icuas26_evaluation.jury.teams import team_key
from icuas26_evaluation.ranking.plan import DEFINING, Plan, PlannedScenario
from icuas26_evaluation.ranking.questions import Question
from icuas26_evaluation.ranking.reading import RuledLog
from icuas26_evaluation.ranking.scenario import Scenarios


@dataclass
class Placing:
    """Runs, sorted against a plan."""

    inside: dict[PlannedScenario, list[RuledLog]] = field(default_factory=lambda: defaultdict(list))
    outside: list[RuledLog] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)


def place_runs(plan: Plan, logs: Sequence[RuledLog], scenarios: Scenarios) -> Placing:
    """In the order flown, so that a run too many is the last one, and never the team's choice."""
    placing = Placing()
    flown: Counter[tuple[PlannedScenario, str | None]] = Counter()
    meant_for = {log.name: plan.nearest(log.run.header.settings_and_hashes) for log in logs}
    arenas: dict[PlannedScenario, Counter[tuple[str, ...]]] = defaultdict(Counter)
    in_order = sorted(logs, key=lambda log: (log.run.header.dated, log.run.header.judged_at or ""))
    for log in in_order:
        if log.run.header.world == meant_for[log.name].settings.world:
            arenas[meant_for[log.name]][scenarios.of(log.run.header).files] += 1
    for log in in_order:
        run, planned = log.run, meant_for[log.name]
        settings, team = run.header.settings_and_hashes, plan.names.get(team_key(run.header.team))
        objections = list(plan.objections(run.header.team, settings))
        changed = {change.name for change in planned.changes_in(settings)}
        may_admit = team is not None and changed.isdisjoint(DEFINING)
        if may_admit and scenarios.of(run.header).files != arenas[planned].most_common(1)[0][0]:
            objections.append(f"its arena is not that of most runs of {planned.title}")
        if not (objections or run.verdict.annulled) and flown[planned, team] >= planned.runs:
            objections.append(f"the team has had its {planned.runs} run(s) of {planned.title}")
        is_admitted = may_admit and any(decision.admits for decision in run.jury.standing)
        if is_admitted or not objections:
            placing.inside[planned].append(log)
            flown[planned, team] += not run.verdict.annulled
            continue
        placing.outside.append(log)
        if not run.verdict.annulled:
            remedy = "give it --admit" if may_admit else "correct it, or change the plan"
            text = f"Outside the plan: {', and '.join(objections)}. Annul it, or {remedy}."
            placing.questions.append(Question(run.header.team, log.name, text))
    return placing

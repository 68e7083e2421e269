"""One algorithm's mission in process, and again through `pilot_node` and `practice_node`."""

from icuas26_evaluation import load_run
from icuas26_evaluation.practice import play
from support.paths import REPO
from support.practice_run import PracticeRun


def both_runs(ros, algorithm, **settings):
    settings |= {"comm_range": 6, "competition_dir": str(REPO)}
    in_process = play(algorithm, "pillars_1", **settings).run
    run = PracticeRun(ros, speed=5, **settings)
    pilot = ros.start(
        "pilot_node", algorithm=algorithm, use_sim_time=True, **run.settings | settings
    )
    while pilot.running and run.referee.running:
        run.wait(5)
    assert pilot.running or pilot.wait() == 0, pilot.output
    run.log()
    return in_process, load_run(next(ros.results.glob("log_*.json")))

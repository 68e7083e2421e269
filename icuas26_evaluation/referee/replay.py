"""The whole referee in one process: what the two nodes do together, for ticks from a file."""

from collections.abc import Iterable, Iterator

from icuas26_evaluation.edges.evaluator import EdgeEvaluator, Geometry
from icuas26_evaluation.edges.samples import Tick
from icuas26_evaluation.record.events import Event
from icuas26_evaluation.referee.logger import Logger
from icuas26_evaluation.referee.situation import Situation
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.model import World


class Replay:
    def __init__(self, world: World, settings: Settings) -> None:
        self.logger = Logger(world, settings)
        self._settings = settings
        self._base = [world.base_position]
        self._geometry = Geometry(world, settings)
        self._evaluator = EdgeEvaluator(self._geometry, settings)

    def step(self, tick: Tick) -> list[Event]:
        if tick.batch is None:
            return self.logger.step(tick, None)
        if tick.batch.fresh:
            known = self.logger.known_positions()
            self._evaluator = EdgeEvaluator(self._geometry, self._settings, known)
        return self.logger.step(tick, self._evaluator.step(tick.batch, self._base))


def situations(
    ticks: Iterable[Tick], world: World, settings: Settings
) -> Iterator[tuple[float, Situation]]:
    """The mission time of each judged tick, and what the referee sees then."""
    replay = Replay(world, settings)
    for tick in ticks:
        replay.step(tick)
        if replay.logger.just_judged and (seen := replay.logger.situation()):
            yield replay.logger.time, seen
        if replay.logger.ended:
            break

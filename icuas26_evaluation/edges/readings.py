"""What counts as a battery reading, for the referee, the safety node and the pre-run check alike."""

from icuas26_evaluation.edges.track import LARGEST_VALUE


def is_reading(value: float, hardware: bool) -> bool:
    """A Crazyflie reports 0 V until it has measured its battery; a simulated 0% is a real level."""
    return (0.0 if hardware else -LARGEST_VALUE) < value < LARGEST_VALUE


def level_of(reading: float) -> float:
    """The wire's float32 turns 3.1 into 3.0999999, which is not below 3.1."""
    return round(reading * 1e5) / 1e5

"""Whether a live run is practice.

Whoever starts the referee decides that, and the simulator only gives the details. So a team cannot
keep a real run out of the ranking by publishing the simulator's announcement.
"""

import json
import os

from std_msgs.msg import String

from icuas26_evaluation.common.codec import decode
from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.nodes.inbox import latched
from icuas26_evaluation.nodes.practice import PRACTICE_TOPIC, PRACTICE_VARIABLE
from icuas26_evaluation.nodes.runtime import Runtime, say
from icuas26_evaluation.record.header import Practice


def hear_practice(runtime: Runtime) -> Practice | None:
    """None for a real run. For practice it waits for the simulator, or for a stop signal."""
    is_practice = os.environ.get(PRACTICE_VARIABLE) == "1"
    heard: list[str] = []

    def hear(message: String) -> None:
        if not heard:
            heard.append(message.data)
            if not is_practice:
                say(
                    f"WARNING: {PRACTICE_TOPIC} says that the practice simulator is running, but "
                    f"this run is judged as a real one. To practise, set {PRACTICE_VARIABLE}=1."
                )

    runtime.node.create_subscription(String, PRACTICE_TOPIC, hear, latched())
    if not is_practice:
        return None
    say(f"This run is practice, since {PRACTICE_VARIABLE} is set. Waiting for practice_node.")
    runtime.spin(until=lambda: bool(heard))
    try:
        return decode(Practice, json.loads(heard[0]), PRACTICE_TOPIC) if heard else None
    except ValueError as error:
        raise InputError(f"{PRACTICE_TOPIC}: not the simulator's announcement: {error}") from error

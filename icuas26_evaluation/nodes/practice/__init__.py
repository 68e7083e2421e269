"""The nodes that teams practise with: the simulator, and a pilot for an `Algorithm`."""

from icuas26_evaluation.settings.parameter import Parameter

NODE_PARAMETERS = {
    "speed": Parameter("number", None, "Publish /clock, at so many times real time.", "", 0.1, 25),
    "seed": Parameter("integer", 0, "Decides the cameras' noise.", "", 0, 2**31),
}
"""Those of `practice_node`, beside the simulator's settings and the referee's."""
PRACTICE_TOPIC = "/icuas26/practice"
"""Where the simulator announces its seed and settings, as JSON."""
PRACTICE_VARIABLE = "ICUAS26_PRACTICE"
"""Only a referee that was started with it believes that. Any team could publish it."""
QUEUE = 10
"""The depth of the competition's topics, which are reliable and volatile."""

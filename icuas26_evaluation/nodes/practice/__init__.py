"""The nodes that teams practise with: the simulator, and a pilot for an `Algorithm`."""

PRACTICE_TOPIC = "/icuas26/practice"
"""Where the simulator announces its seed and settings, as JSON."""
PRACTICE_VARIABLE = "ICUAS26_PRACTICE"
"""Only a referee that was started with it believes that. Any team could publish it."""
QUEUE = 10
"""The depth of the competition's topics, which are reliable and volatile."""

"""The nodes that teams practise with: the simulator, and a pilot for an `Algorithm`."""

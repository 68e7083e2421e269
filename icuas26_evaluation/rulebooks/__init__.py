"""Two other drone benchmarks. Nothing that referees ICUAS imports them."""

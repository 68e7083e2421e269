"""Two other drone benchmarks, judged from recorded flights. Nothing in the ICUAS path imports them."""

"""Ways to make Swarm's simulator faster that change nothing the drone observes."""

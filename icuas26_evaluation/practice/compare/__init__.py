"""`compare`: what folders of runs say about algorithms or teams, and how surely."""

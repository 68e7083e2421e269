"""`eval_node`, the live referee."""

"""`edge_evaluator_node`, which hears the sensors and works out the links."""

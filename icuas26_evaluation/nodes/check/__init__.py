"""`icuas26-eval check`: the files and topics of a run, before it starts."""

# All that one step of judging depends on: /referee/ticks in a recording of format 2.
float64 time                # seconds on the referee's steady clock
float64 batch_time          # the same moment on the samples' clock; NaN if the edge evaluator did not answer
bool fresh                  # the edge evaluator started anew
bool mission_done
float64[] samples           # rows of arrival time, kind, agent, x, y, z, qx, qy, qz, qw
int64[] report_ids
float64[] report_positions  # x, y, z for each id
uint8[] notices             # the numbers of Notice, in edges/samples.py

# SHIM
from icuas26_evaluation.record import run_status

TICKET = run_status.STATUS_FILE
State = run_status.PlayState
Ticket = run_status.RunStatus
read_ticket = run_status.read_status
write_ticket = run_status.write_status

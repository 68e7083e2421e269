"""Say why a run got its verdict. Usage: explain_run.py LOG.json"""

import sys

from icuas26_evaluation import load_run

run = load_run(sys.argv[1])
print(f"{run.header.team} in {run.header.world}: {run.verdict.status}")

voiding = {(reason.code, reason.timestamp) for reason in run.verdict.reasons}
for event in run.events:
    if (event.code, event.timestamp) in voiding:
        print(event)
        for finding in event.evidence.findings:
            if finding.quantity:
                figures = f"{finding.measured} against {finding.threshold}"
                print(f"  {finding.agent}: {finding.quantity} {figures}")

for unseen in run.verdict.unseen:
    print(f"{unseen.timestamp:.2f}: {unseen.message}")
for touch in run.verdict.touches:
    print(f"{touch.timestamp:.2f}: {touch.message}")

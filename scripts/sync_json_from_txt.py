#!/usr/bin/env python3
"""Usage: python3 scripts/sync_json_from_txt.py results/LOG.txt. Needs nothing installed."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from icuas26_evaluation.cli.sync import main

if __name__ == "__main__":
    sys.exit(main())

"""`python -m icuas26_evaluation` is `icuas26-eval`."""

import sys

from icuas26_evaluation.cli.main import main

if __name__ == "__main__":
    sys.exit(main())

"""The `icuas26-eval` command, one file per subcommand."""

import os

# Judging is parallel by file; BLAS threads on our tiny matrices would only spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

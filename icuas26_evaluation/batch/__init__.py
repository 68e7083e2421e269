"""Many jobs on all cores or on a Dask cluster, where a job that goes wrong loses only itself."""

from icuas26_evaluation.batch.jobs import Cause, Done, Failed, Job
from icuas26_evaluation.batch.journal import Journal
from icuas26_evaluation.batch.runner import run_batch
from icuas26_evaluation.batch.worker import report_share, scratch_folder

__all__ = [
    "Cause",
    "Done",
    "Failed",
    "Job",
    "Journal",
    "report_share",
    "run_batch",
    "scratch_folder",
]

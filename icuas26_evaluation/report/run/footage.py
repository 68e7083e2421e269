# SHIM
from icuas26_evaluation.report.run.replay_frames import recording_beside as recording_beside
from icuas26_evaluation.report.run.replay_frames import sha256_of as sha256_of

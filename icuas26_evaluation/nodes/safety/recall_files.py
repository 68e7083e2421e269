"""The safety node's files in the results folder: the recall's state, and a log of its changes."""

import json
import os
from collections.abc import Callable
from datetime import datetime, timezone
from pathlib import Path

from icuas26_evaluation.common.codec import decode, encode
from icuas26_evaluation.common.files import replace_file
from icuas26_evaluation.common.text import printable
from icuas26_evaluation.nodes.safety.recall import RecallState
from icuas26_evaluation.settings import Settings

LOG_NAME = "recall.log"


class RecallFiles:
    """A failing disk is reported and never raises: the drones must still be called home.

    All safety nodes of one ROS domain share the state, so that one left from an earlier launch
    agrees with the new one.
    """

    def __init__(self, settings: Settings, domain: str, say: Callable[[str], None]) -> None:
        folder = os.path.expanduser(settings.results_dir)  # noqa: PTH111 - never raises
        self._folder = Path(folder).absolute()
        self._path = self._folder / f".recall_state_{domain}"
        self._settings = settings
        self._say = say
        self._bytes: bytes | None = None
        self._state = RecallState()
        self._failing = False

    def changed_state(self) -> RecallState | None:
        """The stored state, if another process has written it since we last looked."""
        try:
            stored = self._path.read_bytes()
        except OSError:
            return None
        if stored == self._bytes:
            return None
        self._bytes = stored
        try:
            self._state = decode(RecallState, json.loads(stored), "")
        except ValueError:
            remedy = "every battery counts as low until it reads fresh"
            self._say(f"{self._path} is damaged, so {remedy}.")
            self._state = RecallState(low=self._settings.uavs)
        return self._state

    def store(self, state: RecallState) -> None:
        """Write the state if it is not on disk yet."""
        if state == self._state:
            return
        data = json.dumps(encode(state)).encode()
        if self._attempt(lambda: replace_file(self._path, data)):
            self._state, self._bytes = state, data

    def log(self, text: str) -> None:
        """Say it, and append it to the log with the time and the team."""
        now = datetime.now(timezone.utc).isoformat(timespec="seconds")
        line = printable(f"{now} team {self._settings.team_name}: {text}")

        def append() -> None:
            with (self._folder / LOG_NAME).open("a", encoding="utf-8") as file:
                file.write(f"{line}\n")

        self._attempt(append)
        self._say(printable(text))

    def _attempt(self, write: Callable[[], None]) -> bool:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            write()
        except OSError as error:
            if not self._failing:
                risk = "A restart would forget the recall."
                self._say(f"Cannot write to {self._folder}: {error.strerror}. {risk}")
            self._failing = True
        else:
            self._failing = False
        return not self._failing

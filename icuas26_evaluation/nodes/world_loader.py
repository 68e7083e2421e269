"""Loading the world in a process of its own, so that a node does not hold the readers' 20 MB for a whole run."""

import multiprocessing
from multiprocessing.connection import Connection

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.files import WorldFiles
from icuas26_evaluation.world.loading import load_world
from icuas26_evaluation.world.model import World


def load_world_apart(files: WorldFiles, settings: Settings) -> World:
    """As `load_world`. The child never calls ROS, whose threads it does not get."""
    ours, theirs = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=_send_world, args=(files, settings, ours, theirs))
    child.start()
    theirs.close()
    try:
        with ours:
            loaded: World | InputError = ours.recv()
    except EOFError:
        raise InputError(f"world {files.name}: the process that loads it died, perhaps for lack of memory") from None
    finally:
        child.join()
    if isinstance(loaded, InputError):
        raise loaded
    return loaded


def _send_world(files: WorldFiles, settings: Settings, reader: Connection, writer: Connection) -> None:
    reader.close()  # or it would wait for ever on a node that was killed
    try:
        writer.send(load_world(files, settings))
    except InputError as error:
        writer.send(error)

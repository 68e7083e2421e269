"""Loading the world in a child process, so that a node does not keep the readers' 20 MB."""

import multiprocessing

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.settings import Settings
from icuas26_evaluation.world.files import WorldFiles
from icuas26_evaluation.world.loading import load_world
from icuas26_evaluation.world.model import World


def load_world_in_child(files: WorldFiles, settings: Settings) -> World:
    """As `load_world`. The child never calls ROS, whose threads it does not get."""
    reader, writer = multiprocessing.Pipe(duplex=False)

    def send_world() -> None:
        reader.close()  # or the child would wait for ever on a node that was killed
        try:
            writer.send(load_world(files, settings))
        except InputError as error:
            writer.send(error)

    child = multiprocessing.get_context("fork").Process(target=send_world)
    child.start()
    writer.close()
    try:
        with reader:
            loaded: World | InputError = reader.recv()
    except EOFError:
        cause = "the process that loads it died, perhaps for lack of memory"
        raise InputError(f"world {files.name}: {cause}") from None
    finally:
        child.join()
    if isinstance(loaded, InputError):
        raise loaded
    return loaded

"""Battery voltage from each Crazyflie through cflib, for a bench where no server owns the radio."""

import importlib.util
import logging
import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.settings import Settings

VARIABLE = "pm.vbat"
PERIOD_MS = 100
CONNECT_TIMEOUT = 30.0  # seconds; connecting downloads the firmware's tables of variables
FIRST_PACKET_TIMEOUT = 3.0
SILENCE_TIMEOUT = 3.0
RETRY_DELAY = 1.0
_USE_STATUS = "use voltage_source: status"
_ADVICE = {  # cflib passes on its errors only as text
    "Resource busy": f"another program, such as the Crazyflie server, has the radio; {_USE_STATUS}",
    "Cannot find": f"plug the Crazyradio in and pass it to the container, or {_USE_STATUS}",
    "Access denied": "install Bitcraze's udev rules for the Crazyradio",
    "No driver found": "an address looks like radio://0/80/2M/E7E7E7E701",
}


class RadioError(Exception):
    """A link did not open, or stopped delivering."""


class RadioLink(threading.Thread):
    """One Crazyflie's readings. After the first, a lost link is reopened, as for a battery swap."""

    def __init__(self, uav: str, uri: str, hear: Callable[[str, float], None]) -> None:
        from cflib.crazyflie import Crazyflie

        super().__init__(daemon=True)
        self._uav, self._uri, self._hear = uav, uri, hear
        self._closing = threading.Event()
        self._responded = threading.Event()
        """Set by the first packet of a link, or by its failure."""
        self._readings: queue.SimpleQueue[float | RadioError] = queue.SimpleQueue()
        self._first_outcome: queue.SimpleQueue[RadioError | None] = queue.SimpleQueue()
        self._has_read = False
        self._crazyflie = Crazyflie()
        self._crazyflie.link_established.add_callback(lambda _uri: self._responded.set())
        self._crazyflie.connected.add_callback(self._start_logging)
        self._crazyflie.connection_failed.add_callback(self._fail)
        self._crazyflie.connection_lost.add_callback(self._fail)

    def wait_for_reading(self) -> None:
        """Raises InputError, with advice, if the first attempt gives none."""
        if error := self._first_outcome.get():
            known = (advice for sign, advice in _ADVICE.items() if sign in str(error))
            cause = f"{error}; {next(known, 'is it on and in range?')}"
            raise InputError(f"radio_uris: cannot read {self._uav} at {self._uri}: {cause}")

    def close(self) -> None:
        """Close the link, and wait for its thread."""
        self._closing.set()
        self._fail(self._uri, "closed")
        self.join(SILENCE_TIMEOUT)

    def run(self) -> None:
        """The thread's work: read, and reopen the link when it is lost."""
        while True:
            try:
                self._open()
                self._read()
            except RadioError as error:
                if not self._has_read:
                    self._first_outcome.put(error)
                    return
            finally:
                self._disconnect()
            if self._closing.wait(RETRY_DELAY):
                return

    def _open(self) -> None:
        """Reopen the link until the Crazyflie responds.

        cflib sends its first request only once, and its TCP driver drops an answer that comes
        before the receiving thread has made its queue. Such a link would stay silent for good.
        """
        deadline = time.monotonic() + CONNECT_TIMEOUT
        while not self._closing.is_set():
            self._readings = queue.SimpleQueue()
            self._responded.clear()
            self._crazyflie.open_link(self._uri)
            if self._responded.wait(min(FIRST_PACKET_TIMEOUT, CONNECT_TIMEOUT)):
                return
            if time.monotonic() >= deadline:
                raise RadioError(f"no answer in {CONNECT_TIMEOUT:g} s")
            self._disconnect()

    def _read(self) -> None:
        timeout = CONNECT_TIMEOUT
        while not self._closing.is_set():
            try:
                reading = self._readings.get(timeout=timeout)
            except queue.Empty:
                raise RadioError(f"no answer in {timeout:g} s") from None
            if isinstance(reading, RadioError):
                raise reading
            self._hear(self._uav, reading)
            timeout = SILENCE_TIMEOUT
            if not self._has_read:
                self._has_read = True
                self._first_outcome.put(None)

    def _start_logging(self, _uri: str) -> None:
        from cflib.crazyflie.log import LogConfig

        config = LogConfig("battery", PERIOD_MS)
        config.add_variable(VARIABLE, "float")
        config.data_received_cb.add_callback(
            lambda _time, values, _config: self._readings.put(values[VARIABLE])
        )
        try:
            self._crazyflie.log.add_config(config)
        except KeyError:
            self._fail(self._uri, f"its firmware does not log {VARIABLE}")
        else:
            config.start()

    def _fail(self, _uri: str, message: str) -> None:
        cause = message.partition("\n")[0]  # a traceback follows
        self._readings.put(RadioError(cause.removeprefix("Couldn't load link driver: ")))
        self._responded.set()

    def _disconnect(self) -> None:
        # `close_link` sends a zero setpoint over an open link, which would drop a flying drone.
        driver, self._crazyflie.link = self._crazyflie.link, None
        if driver is not None:
            driver.close()
        self._crazyflie.close_link()


@contextmanager
def radio_links(settings: Settings, hear: Callable[[str, float], None]) -> Iterator[None]:
    """Calls `hear(uav, volts)` from other threads. Raises InputError unless every UAV is read."""
    check_radio_settings(settings)
    import cflib.crtp

    # cflib logs a traceback for each error that we report.
    logging.getLogger("cflib").setLevel(logging.CRITICAL)
    cflib.crtp.init_drivers()
    with ExitStack() as links:
        for uav, uri in zip(settings.uavs, settings.radio_uris, strict=True):
            link = links.enter_context(closing(RadioLink(uav, uri, hear)))
            link.start()
            link.wait_for_reading()
        yield


def check_radio_settings(settings: Settings) -> None:
    """What can be known without touching the radio."""
    different = len(set(settings.radio_uris))
    if not different == len(settings.radio_uris) == settings.num_robots:
        raise InputError(
            "radio_uris: voltage_source radio needs a different address for each of the "
            f"{settings.num_robots} UAVs, but it has {different}"
        )
    if importlib.util.find_spec("cflib") is None:
        raise InputError(f"voltage_source: radio needs cflib; install it, or {_USE_STATUS}")

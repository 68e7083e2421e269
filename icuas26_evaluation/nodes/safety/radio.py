"""Battery voltage straight from each Crazyflie, through cflib. For a bench where no server owns the radio."""

import importlib.util
import logging
import queue
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.settings import Settings

VARIABLE = "pm.vbat"
PERIOD_MS = 100
CONNECT_TIMEOUT = 30.0  # seconds; connecting downloads the firmware's tables of variables
SILENCE_TIMEOUT = 3.0
RETRY_DELAY = 1.0
_ADVICE = {
    "Resource busy": "another program, such as the Crazyflie server, has the radio; use voltage_source: status",
    "Cannot find": "plug the Crazyradio in and pass it to the container, or use voltage_source: status",
    "Access denied": "install Bitcraze's udev rules for the Crazyradio",
    "No driver found": "an address looks like radio://0/80/2M/E7E7E7E701",
}


class LinkError(Exception):
    """A link did not open, or stopped delivering."""


class Link(threading.Thread):
    """One Crazyflie's readings. Once the first has come, a lost link is reopened, as a battery swap needs."""

    def __init__(self, uav: str, uri: str, hear: Callable[[str, float], None]) -> None:
        from cflib.crazyflie import Crazyflie

        super().__init__(daemon=True)
        self._uav, self._uri, self._hear = uav, uri, hear
        self._closing = threading.Event()
        self._news: queue.SimpleQueue[float | LinkError] = queue.SimpleQueue()
        self._first: queue.SimpleQueue[LinkError | None] = queue.SimpleQueue()
        self._has_read = False
        self._crazyflie = Crazyflie()
        self._crazyflie.connected.add_callback(self._start_logging)
        self._crazyflie.connection_failed.add_callback(self._fail)
        self._crazyflie.connection_lost.add_callback(self._fail)

    def wait_for_reading(self) -> None:
        """Raises InputError, with advice, if the first attempt gives none."""
        if error := self._first.get():
            advice = next((text for sign, text in _ADVICE.items() if sign in str(error)), "is it on and in range?")
            raise InputError(f"radio_uris: cannot read {self._uav} at {self._uri}: {error}; {advice}")

    def close(self) -> None:
        """Close the link, and wait for its thread."""
        self._closing.set()
        self._news.put(LinkError("closed"))
        self.join(SILENCE_TIMEOUT)

    def run(self) -> None:
        """The thread's work: read, and reopen the link when it is lost."""
        while True:
            self._news = queue.SimpleQueue()
            try:
                self._read()
            except LinkError as error:
                if not self._has_read:
                    self._first.put(error)
                    return
            finally:
                self._hang_up()
            if self._closing.wait(RETRY_DELAY):
                return

    def _read(self) -> None:
        self._crazyflie.open_link(self._uri)
        timeout = CONNECT_TIMEOUT
        while not self._closing.is_set():
            try:
                news = self._news.get(timeout=timeout)
            except queue.Empty:
                raise LinkError(f"no answer in {timeout:g} s") from None
            if isinstance(news, LinkError):
                raise news
            self._hear(self._uav, news)
            timeout = SILENCE_TIMEOUT
            if not self._has_read:
                self._has_read = True
                self._first.put(None)

    def _start_logging(self, _uri: str) -> None:
        from cflib.crazyflie.log import LogConfig

        config = LogConfig("battery", PERIOD_MS)
        config.add_variable(VARIABLE, "float")
        config.data_received_cb.add_callback(lambda _time, values, _config: self._news.put(values[VARIABLE]))
        try:
            self._crazyflie.log.add_config(config)
        except KeyError:
            self._news.put(LinkError(f"its firmware does not log {VARIABLE}"))
        else:
            config.start()

    def _fail(self, _uri: str, message: str) -> None:
        cause = message.partition("\n")[0]  # a traceback follows
        self._news.put(LinkError(cause.removeprefix("Couldn't load link driver: ")))

    def _hang_up(self) -> None:
        # `close_link` sends a zero setpoint over an open link, which would drop a flying drone.
        driver, self._crazyflie.link = self._crazyflie.link, None
        if driver is not None:
            driver.close()
        self._crazyflie.close_link()


@contextmanager
def radio_links(settings: Settings, hear: Callable[[str, float], None]) -> Iterator[None]:
    """Calls `hear(uav, volts)` from other threads. Raises InputError unless every UAV gives a first reading."""
    uavs, uris = settings.uavs, settings.radio_uris
    check_radio_settings(settings)
    import cflib.crtp

    logging.getLogger("cflib").setLevel(logging.CRITICAL)  # it logs a traceback for each error that we report
    cflib.crtp.init_drivers()
    links = []
    try:
        for uav, uri in zip(uavs, uris, strict=True):
            links.append(link := Link(uav, uri, hear))
            link.start()
            link.wait_for_reading()
        yield
    finally:
        for link in links:
            link.close()


def check_radio_settings(settings: Settings) -> None:
    """What can be known without touching the radio."""
    if len(set(settings.radio_uris)) != settings.num_robots or len(settings.radio_uris) != settings.num_robots:
        raise InputError(
            f"radio_uris: voltage_source radio needs a different address for each of the {settings.num_robots} UAVs, "
            f"but it has {len(set(settings.radio_uris))}"
        )
    if importlib.util.find_spec("cflib") is None:
        raise InputError("voltage_source: radio needs cflib; install it, or use voltage_source: status")

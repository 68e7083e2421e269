import errno
import itertools
import queue
import threading
import time
from unittest.mock import Mock

import pytest

from icuas26_evaluation.common.errors import InputError
from icuas26_evaluation.nodes.safety import radio
from icuas26_evaluation.settings import Settings
from support.fake_crazyflie import SETPOINT_PORTS, FakeCrazyflie

crazyradio = pytest.importorskip(
    "cflib.drivers.crazyradio", reason="the extra `radio` is not installed"
)
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:cflib")


def links(*uris, hear=lambda _uav, _volts: None, num_robots=None):
    settings = Settings(
        mode="hardware", num_robots=num_robots or len(uris), voltage_source="radio", radio_uris=uris
    )
    return radio.radio_links(settings, hear)


def refusal(*uris, **more):
    with pytest.raises(InputError) as caught, links(*uris, **more):
        pass
    assert "\n" not in str(caught.value)
    return str(caught.value)


def test_each_uav_is_read_at_its_own_address_and_never_sent_a_setpoint():
    latest = {}
    with (
        FakeCrazyflie(3.75) as first,
        FakeCrazyflie(4.125) as second,
        links(first.uri, second.uri, hear=latest.__setitem__),
    ):
        assert latest == {"cf_1": 3.75, "cf_2": 4.125}
    assert not (first.ports_heard | second.ports_heard) & SETPOINT_PORTS


@pytest.mark.slow
def test_a_link_that_loses_the_first_answer_is_opened_again(monkeypatch):
    """Under load, the answer can come before cflib's receiving thread has first run."""
    from cflib.cpx import CPXRouter
    from cflib.cpx.transports import SocketTransport

    answer_dropped, reads = threading.Event(), itertools.count()
    read, receive = SocketTransport.readPacket, CPXRouter.receivePacket

    def counted_read(transport):
        if next(reads):  # so the router is done with the first packet
            answer_dropped.set()
        return read(transport)

    def late_receive(*arguments):
        answer_dropped.wait()
        return receive(*arguments)

    monkeypatch.setattr(SocketTransport, "readPacket", counted_read)
    monkeypatch.setattr(CPXRouter, "receivePacket", late_receive)
    latest = {}
    with FakeCrazyflie(3.75) as drone, links(drone.uri, hear=latest.__setitem__):
        assert latest == {"cf_1": 3.75}
        assert drone.connections >= 2


@pytest.mark.slow
def test_readings_resume_after_a_battery_swap(monkeypatch):
    monkeypatch.setattr(radio, "SILENCE_TIMEOUT", 0.5)
    monkeypatch.setattr(radio, "RETRY_DELAY", 0.1)
    readings = queue.SimpleQueue()
    with FakeCrazyflie(3.0) as drone, links(drone.uri, hear=lambda _, volts: readings.put(volts)):
        drone.powered = False
        deadline = time.monotonic() + 30
        while drone.connections < 3:  # so one attempt has met a drone that is off
            assert time.monotonic() < deadline
            time.sleep(0.05)
        drone.voltage, drone.powered = 4.125, True
        assert set(iter(lambda: readings.get(timeout=30), 4.125)) == {3.0}
    assert not drone.ports_heard & SETPOINT_PORTS


def test_a_drone_that_is_off_is_named(monkeypatch):
    monkeypatch.setattr(radio, "CONNECT_TIMEOUT", 0.5)
    with FakeCrazyflie(4.0) as drone:
        drone.powered = False
        assert refusal(drone.uri).endswith(
            f"cf_1 at {drone.uri}: no answer in 0.5 s; is it on and in range?"
        )


def test_firmware_without_the_variable():
    with FakeCrazyflie(4.0, variable="pm.other") as drone:
        assert "its firmware does not log pm.vbat" in refusal(drone.uri)


def test_an_absent_radio(monkeypatch):
    monkeypatch.setattr(crazyradio, "_find_devices", list)  # never reach a real dongle
    assert "Cannot find a Crazyradio Dongle; plug the Crazyradio in" in refusal(
        "radio://0/80/2M/E7E7E7E701"
    )


@pytest.mark.parametrize(
    ("number", "text", "advice"),
    [
        (errno.EBUSY, "Resource busy", "another program"),
        (errno.EACCES, "Access denied", "udev rules"),
    ],
)
def test_a_radio_that_cannot_be_claimed(monkeypatch, number, text, advice):
    dongle = Mock()
    dongle.set_configuration.side_effect = crazyradio.usb.core.USBError(text, errno=number)
    monkeypatch.setattr(crazyradio, "_find_devices", lambda: [dongle])
    assert advice in refusal("radio://0/80/2M/E7E7E7E701")


def test_an_address_of_no_known_kind():
    assert "an address looks like radio://" in refusal("E7E7E7E701")


@pytest.mark.parametrize("uris", [(), ("a",), ("a", "a"), ("a", "b", "b")])
def test_each_uav_needs_an_address_of_its_own(uris):
    assert "a different address for each of the 2 UAVs" in refusal(*uris, num_robots=2)

"""Enough of a Crazyflie for cflib to connect over `tcp://` on loopback and log one float."""

import contextlib
import socket
import struct
import threading

LOG, SETPOINT_PORTS = 5, {3, 7}
CRTP, FROM_STM32_TO_HOST, FLOAT, PROTOCOL = 3, 1 << 3 | 3, 7, 6


class FakeCrazyflie:
    def __init__(self, voltage, variable="pm.vbat"):
        self.voltage = voltage
        self.powered = True
        self.connections = 0
        self.ports_heard = set()
        self._variables = ["stabilizer.roll", variable]
        self._server = socket.create_server(("127.0.0.1", 0))
        self.uri = f"tcp://127.0.0.1:{self._server.getsockname()[1]}"
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._server.shutdown(socket.SHUT_RDWR)
        self._thread.join(10)
        self._server.close()

    def _serve(self):
        with contextlib.suppress(OSError):
            while True:
                with self._server.accept()[0] as link, contextlib.suppress(ConnectionError):
                    self.connections += 1
                    self._talk(link)

    def _talk(self, link):
        self._block, self._logged, self._logging = 0, None, False
        link.settimeout(0.02)
        while True:
            try:
                size = link.recv(2, socket.MSG_WAITALL)
            except TimeoutError:
                self._logging &= self.powered  # a reboot forgets the log blocks
                if self._logging:
                    value = self.voltage if self._logged == 1 else 0.0
                    _send(link, LOG, 2, struct.pack("<B3xf", self._block, value))
                continue
            if not size:
                return
            packet = link.recv(struct.unpack("<H", size)[0], socket.MSG_WAITALL)
            if packet[1] == CRTP and self.powered:
                port, channel = packet[2] >> 4, packet[2] & 3
                self.ports_heard.add(port)
                if (answer := self._answer(port, channel, packet[3:])) is not None:
                    _send(link, port, channel, answer)

    def _answer(self, port, channel, data):
        match port, channel, *data:
            case (15, 1, *_):  # who is there
                return b"Bitcraze Crazyflie"
            case (13, 1, 0):  # which protocol
                return bytes([0, PROTOCOL])
            case (4, 0, 1):  # how many memories
                return bytes([1, 0])
            case (2 | 5, 0, 3):  # the size of a table of contents
                return struct.pack("<BHI", 3, len(self._variables) if port == LOG else 0, port)
            case (5, 0, 2, index, _):  # one log variable
                return (
                    data
                    + bytes([FLOAT])
                    + self._variables[index].replace(".", "\0").encode()
                    + b"\0"
                )
            case (5, 1, 5):  # reset logging
                return bytes([5, 0, 0])
            case (5, 1, 6, block, _, index, _):  # create a block
                self._block, self._logged = block, index
                return bytes([6, block, 0])
            case (5, 1, 3, block, _):  # start it
                self._logging = True
                return bytes([3, block, 0])
        return None


def _send(link, port, channel, data):
    link.sendall(
        struct.pack("<H3B", len(data) + 3, FROM_STM32_TO_HOST, CRTP, port << 4 | channel) + data
    )

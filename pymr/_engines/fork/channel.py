"""Messages between the caller and a forked worker: a small pickled head, and a body of any size."""

import io
import pickle
import socket
import struct
from collections.abc import Callable
from typing import Any, BinaryIO, TypeVar

T = TypeVar("T")

_SIZES = struct.Struct("qq")
_NO_SIGPIPE = getattr(socket, "MSG_NOSIGNAL", 0)
_SMALL = 1 << 16


class _Body(io.RawIOBase):
    """Read straight from the socket, so that a large result is never held twice."""

    def __init__(self, channel: socket.socket, size: int) -> None:
        self._channel = channel
        self.left = size

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = min(len(buffer), self.left)
        if count and not (count := self._channel.recv_into(buffer, count)):
            raise ConnectionResetError
        self.left -= count
        return count


class Channel:
    """A call raises ConnectionError once the other end has gone."""

    def __init__(self, end: socket.socket) -> None:
        end.setblocking(True)
        self._socket = end
        self._body_size = 0
        self.fileno = end.fileno
        self.close = end.close

    @classmethod
    def pair(cls) -> tuple["Channel", "Channel"]:
        first, second = socket.socketpair()
        return cls(first), cls(second)

    def send(self, head: object, body: bytes = b"") -> None:
        data = pickle.dumps(head, 5)
        data = _SIZES.pack(len(data), len(body)) + data
        for part in (data + body,) if len(body) < _SMALL else (data, body):
            self._socket.sendall(part, _NO_SIGPIPE)

    def receive_head(self) -> Any:
        size, self._body_size = _SIZES.unpack(self._exactly(_SIZES.size))
        return pickle.loads(self._exactly(size))

    def receive_body(self, load: Callable[[BinaryIO], T]) -> T:
        if self._body_size < _SMALL:
            return load(io.BytesIO(self._exactly(self._body_size)))
        body = _Body(self._socket, self._body_size)
        file = io.BufferedReader(body, _SMALL)
        try:
            return load(file)
        except Exception:
            # The next message starts after this one, however far the reader got.
            while body.read(_SMALL):
                pass
            raise

    def _exactly(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (more := self._socket.recv(size - len(data), socket.MSG_WAITALL)):
                raise ConnectionResetError
            data += more
        return data

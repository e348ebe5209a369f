"""Keeps a forked worker off the caller's connections, input and open files.

Two processes that share a socket read each other's replies. So a worker finds a decoy under each
such descriptor: a socket whose other end has hung up. A connection pool sees that, and connects
again. Anything that reads or writes regardless leaves a mark on the decoy.
"""

import contextlib
import fcntl
import os
import socket
import stat
import struct
import sys
import termios
from collections.abc import Callable, Collection, Iterator
from typing import Any

from pymr._base.modules import loaded

_OUTPUT = (1, 2)
_INTERNET = (socket.AF_INET, socket.AF_INET6)


def _open_descriptors() -> Iterator[tuple[int, int, int]]:
    """Each with the type of its file, and whether it is for reading, writing or both."""
    for descriptor in map(int, os.listdir("/dev/fd")):
        with contextlib.suppress(OSError):
            access = fcntl.fcntl(descriptor, fcntl.F_GETFL) & (os.O_WRONLY | os.O_RDWR)
            yield descriptor, stat.S_IFMT(os.fstat(descriptor).st_mode), access


def _replace(descriptor: int, stand_in: int) -> None:
    os.dup2(stand_in, descriptor, inheritable=os.get_inheritable(descriptor))


def offsets() -> dict[int, int]:
    """Of the caller's open files, but for its output and its logs, which a worker's go to."""
    logging, skipped = loaded("logging"), set(_OUTPUT)
    for reference in list(logging._handlerList) if logging else ():
        with contextlib.suppress(AttributeError, OSError, ValueError):
            skipped.add(reference().stream.fileno())
    found, outputs = {}, [_file_of(descriptor) for descriptor in _OUTPUT]
    for descriptor, kind, access in _open_descriptors():
        is_consumed = access or not descriptor
        if kind == stat.S_IFREG and is_consumed and descriptor not in skipped:
            with contextlib.suppress(OSError):
                if _file_of(descriptor) not in outputs:
                    found[descriptor] = os.lseek(descriptor, 0, os.SEEK_CUR)
    return found


def _file_of(descriptor: int) -> object:
    with contextlib.suppress(OSError):
        return os.fstat(descriptor)[1:3]
    return None


def name_of(descriptor: int) -> str:
    with contextlib.suppress(OSError):
        return os.readlink(f"/proc/self/fd/{descriptor}")
    return f"descriptor {descriptor}"


def hang_up_connections() -> bool:
    """For `engine="fork"`, whose workers keep all else that they inherit. False if it had none."""
    connections = [each for each in tcp_connections() if each not in _OUTPUT]
    decoy, far_end = socket.socketpair()
    with decoy, far_end:
        for descriptor in connections:
            _replace(descriptor, decoy.fileno())
    return bool(connections)


def tcp_connections() -> list[int]:
    return list(filter(_is_tcp_connection, _sockets()))


def _sockets() -> list[int]:
    return [descriptor for descriptor, kind, _ in _open_descriptors() if kind == stat.S_IFSOCK]


def _duplicate(descriptor: int) -> socket.socket:
    # With a default timeout, Python would otherwise make the user's socket non-blocking.
    kind = socket.SOCK_STREAM | getattr(socket, "SOCK_NONBLOCK", 0)
    return socket.socket(-1, kind, -1, os.dup(descriptor))


def _is_unused(descriptor: int) -> bool:
    """An internet socket has no port until it binds, connects or sends."""
    with contextlib.suppress(OSError), _duplicate(descriptor) as found:
        return found.family in _INTERNET and not found.getsockname()[1]
    return False


def _is_tcp_connection(descriptor: int) -> bool:
    with contextlib.suppress(OSError), _duplicate(descriptor) as found:
        is_stream = found.getsockopt(socket.SOL_SOCKET, socket.SO_TYPE) == socket.SOCK_STREAM
        return found.family in _INTERNET and is_stream and bool(found.getpeername())
    return False


class _Decoy:
    """It holds one empty message, which a reader takes for the end of the data."""

    def __init__(self) -> None:
        self.near, self._far = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self.descriptors = self.near.fileno(), self._far.fileno()
        self.near.setblocking(False)
        self._far.send(b"")
        self._far.shutdown(socket.SHUT_WR)

    def _count(self, request: int) -> int:
        return int(struct.unpack("i", fcntl.ioctl(self._far, request, bytes(4)))[0])

    @property
    def bytes_written(self) -> int:
        return self._count(termios.FIONREAD)

    @property
    def was_read(self) -> bool:
        return not self._count(termios.TIOCOUTQ)


class _Input:
    """Stands in for `sys.stdin`, whose buffer may hold input already."""

    def __init__(self, stream: Any, on_use: Callable[[], None]) -> None:
        self._stream = stream
        self._on_use = on_use

    def __getattr__(self, name: str) -> Any:
        if name.startswith("read") or name == "buffer":
            self._on_use()
        return getattr(self._stream, name)

    def __iter__(self) -> "_Input":
        return self

    def __next__(self) -> Any:
        self._on_use()
        return next(self._stream)


class Decoys:
    def __init__(self, kept: Collection[int], on_input: Callable[[], None]) -> None:
        inherited = [each for each in _open_descriptors() if each[0] not in (*kept, *_OUTPUT)]
        self._general, self._input = _Decoy(), _Decoy()
        self._reopened: dict[int, int] = {}
        outputs = [_file_of(descriptor) for descriptor in _OUTPUT]
        for descriptor, kind, access in inherited:
            is_device = kind == stat.S_IFCHR and not os.isatty(descriptor)
            if is_device or kind == stat.S_IFDIR:
                continue
            if descriptor == 0:
                _replace(descriptor, self._input.near.fileno())
            elif access and _file_of(descriptor) in outputs:
                _replace(descriptor, _OUTPUT[outputs.index(_file_of(descriptor))])
            elif access or kind != stat.S_IFREG or not self._reopen(descriptor):
                _replace(descriptor, self._general.near.fileno())
        ours = [*kept, *_OUTPUT, *self._general.descriptors, *self._input.descriptors]
        self._sockets = set(map(_file_of, ours))
        sys.stdin = sys.stdin and _Input(sys.stdin, on_input)

    def _reopen(self, descriptor: int) -> bool:
        """A file that is only read needs no more than an offset of its own."""
        try:
            offset = os.lseek(descriptor, 0, os.SEEK_CUR)
            own = os.open(f"/proc/self/fd/{descriptor}", os.O_RDONLY)
        except OSError:
            return False
        self._reopened[descriptor] = os.lseek(own, offset, os.SEEK_SET)
        _replace(descriptor, own)
        os.close(own)
        return True

    @property
    def bytes_written(self) -> int:
        return self._general.bytes_written

    @property
    def was_used(self) -> bool:
        return bool(self._general.bytes_written) or self._general.was_read

    @property
    def was_input_read(self) -> bool:
        return self._input.was_read

    def has_opened_a_socket(self) -> bool:
        return not all(_file_of(each) in self._sockets or _is_unused(each) for each in _sockets())

    def file_read_from(self) -> str | None:
        for descriptor, offset in self._reopened.items():
            with contextlib.suppress(OSError):
                if os.lseek(descriptor, 0, os.SEEK_CUR) != offset:
                    return name_of(descriptor)
        return None

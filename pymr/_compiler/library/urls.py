"""The parts of `urllib.parse` that keep caches. The rest is followed like any other code."""

import string
from typing import Any

from pymr._compiler.symbolic.rules import NEEDLESS_CACHES, replaces

_UNRESERVED = (string.ascii_letters + string.digits + "_.-~").encode()

NEEDLESS_CACHES.update({"urllib.parse.urlsplit", "urllib.parse._byte_quoter_factory"})


@replaces("urllib.parse._byte_quoter_factory")
def _quoter(safe: Any) -> Any:
    kept = _UNRESERVED + safe
    return lambda byte: chr(byte) if byte in kept else f"%{byte:02X}"

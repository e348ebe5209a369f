"""The Pythons whose bytecode and built-ins the compiler knows."""

import sys

VERSION = sys.version_info[:2]
IS_KNOWN_VERSION = sys.implementation.name == "cpython" and (3, 11) <= VERSION <= (3, 15)

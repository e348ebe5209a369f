"""The cffi binding of csrc/pymr.h."""

from typing import Any

ffi: Any
lib: Any

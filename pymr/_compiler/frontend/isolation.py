"""Whether a function has nothing within its reach through which it could have an effect.

Then it has none even for JSON of other types than those that it was translated for.
"""

from types import FunctionType, GetSetDescriptorType, ModuleType
from typing import Any

from pymr._compiler.ir.context import Signature
from pymr._compiler.symbolic.captures import Recorder
from pymr._compiler.symbolic.fetching import MISSING
from pymr._compiler.symbolic.rules import has_rule

_IMMUTABLE = str, bytes, int, float, bool, type(None), GetSetDescriptorType
_MODULES = "builtins", "json", "json.decoder", "math"
_REACH_FURTHER = "print", "getattr", "setattr", "super"


def _is_inert(target: Any) -> bool:
    if type(target) is ModuleType:
        return target.__name__ in _MODULES[1:]
    if type(target) not in (type, FunctionType, type(len)):
        return type(target) in _IMMUTABLE or target is MISSING
    is_an_error = type(target) is type and issubclass(target, Exception)
    is_known = is_an_error or (has_rule(target) and target.__name__ not in _REACH_FURTHER)
    return is_known and target.__module__ in _MODULES


def is_isolated(recorder: Recorder, signature: Signature) -> bool:
    """Of one whose every instruction has been followed, so that all it names has been captured."""
    takes_text = all(each.text or each.copied in (str, bytes) for each in signature.inputs)
    is_a_function = type(recorder.root.target) is FunctionType
    return takes_text and is_a_function and all(map(_is_inert, recorder.objects_read()))

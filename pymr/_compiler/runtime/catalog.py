"""The kernels that have been made for one function."""

from collections.abc import Callable

from pymr._compiler.frontend.translate import translate
from pymr._compiler.ir.context import Signature
from pymr._compiler.runtime.kernel import BoundKernel, Kernel
from pymr._compiler.symbolic.captures import Route, retrace

_KERNELS_KEPT = 16


class Catalog:
    def __init__(self) -> None:
        self._kernels: list[Kernel] = []
        self._history: dict[Route, object] = {}

    def bind(
        self, function: object, signature: Signature, go_on: Callable[[], bool] | None = None
    ) -> BoundKernel:
        """The kernel for `function` as it is now."""
        for kernel in self._kernels:
            if kernel.signature == signature:
                captured = retrace(kernel.program.captures, function)
                if captured is not None:
                    return BoundKernel(kernel, function, captured)
        program, captured = translate(function, signature, self._history, go_on)
        kernel = Kernel(program, signature)
        self._kernels = [kernel, *self._kernels[: _KERNELS_KEPT - 1]]
        return BoundKernel(kernel, function, captured)

"""The plumbing that turns kernels into machine code. Nothing here knows the rules of the game."""

from collections.abc import Callable


class _Kernels:
    """The exported kernels as Python functions of integers. The first use loads the engine."""

    def __getattr__(self, name: str) -> Callable[..., int]:
        if name.startswith("_"):
            raise AttributeError(name)
        from sim.native.library import python_function

        function = python_function(name)
        setattr(self, name, function)
        return function


K = _Kernels()

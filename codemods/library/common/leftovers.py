"""What lets a file be imported while some of its lines await a person."""

import dis
import sys
import warnings
from typing import Any, NoReturn


class Unmigrated:
    """Stands for a name that Paddle no longer has, and raises when it is used. It can go with the last TODO."""

    def __init__(self, name: str, calls_put_off: int = 0, is_probed: bool = False) -> None:
        key = name.replace(".", "_")
        vars(self).update(_name=name, _calls_put_off=calls_put_off, _is_probed=is_probed, __name__=key)
        globals().setdefault(key, self)  # Registries find a function again by its `__module__` and `__name__`.

    @classmethod
    def imported(cls, name: str) -> "Unmigrated":
        return cls(name)

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("__"):
            raise AttributeError(attribute)
        if self._is_probed:
            warnings.warn(f"{self._name}.{attribute} has not been migrated, and counts as absent", stacklevel=2)
            raise AttributeError(attribute)
        return type(self)(f"{self._name}.{attribute}", self._calls_put_off)

    def __call__(self, *args: Any, **kwargs: Any) -> "Unmigrated":
        if not self._calls_put_off:
            self._skip_on_import()
        return type(self)(self._name, max(self._calls_put_off - 1, 0))

    def __mro_entries__(self, bases: Any) -> tuple[type]:
        return (type(vars(self)["__name__"], (), {"__new__": self._fail}),)

    def __eq__(self, other: object) -> bool:
        if sys._getframe(1).f_globals.get("__name__") != "typing":
            self._skip_on_import()
        return self is other

    def __repr__(self) -> str:
        return f"<{self._name}, which has not been migrated>"

    def __str__(self) -> str:
        self._skip_on_import()
        return repr(self)

    def __bool__(self, *others: Any) -> bool:
        self._skip_on_import()
        return False

    def __len__(self) -> int:
        self._skip_on_import()
        return 0

    def __iter__(self) -> Any:
        """Nothing for a loop, and a stand-in for each name in `a, b = ...`."""
        self._skip_on_import()
        caller = sys._getframe(1)
        operation, count = caller.f_code.co_code[caller.f_lasti :][:2]
        return iter([self] * count if dis.opname[operation] == "UNPACK_SEQUENCE" else [])

    def _skip_on_import(self) -> None:
        """Fails, unless the top level of an imported module is running, with its classes and comprehensions."""
        frame = sys._getframe(2)
        while frame.f_back and frame.f_code.co_name != "<module>":
            is_function = frame.f_code.co_flags & 1 and not frame.f_code.co_name.endswith(("comp>", "<genexpr>"))
            if is_function:
                self._fail()
            frame = frame.f_back
        if not frame.f_globals.get("__spec__") or frame.f_globals["__name__"] == "__main__":
            self._fail()
        warnings.warn(f"{self._name} has not been migrated, so this use is skipped", stacklevel=3)

    def _fail(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(f"{self._name} has not been migrated: see the TODO comment where it is named")

    __setattr__ = __call__  # type: ignore[assignment, misc]
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = __neg__ = __call__
    __floordiv__ = __rfloordiv__ = __mod__ = __pow__ = __rpow__ = __and__ = __rand__ = __or__ = __ror__ = __call__
    __getitem__ = __setitem__ = __enter__ = __call__
    __lt__ = __le__ = __gt__ = __ge__ = __contains__ = __exit__ = __instancecheck__ = __subclasscheck__ = __bool__
    __index__ = __len__
    __float__ = _fail
    __hash__ = object.__hash__

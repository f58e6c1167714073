"""What lets a file be imported while some of its lines await a person."""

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

    def __getattr__(self, attribute: str) -> "Unmigrated":
        if attribute.startswith("__"):
            raise AttributeError(attribute)
        if self._is_probed:
            warnings.warn(f"{self._name}.{attribute} has not been migrated, and counts as absent", stacklevel=2)
            raise AttributeError(attribute)
        return type(self)(f"{self._name}.{attribute}", self._calls_put_off)

    def __call__(self, *args: Any, **kwargs: Any) -> "Unmigrated":
        if not self._calls_put_off:
            caller = sys._getframe(1)
            is_imported = caller.f_globals.get("__spec__") and caller.f_globals["__name__"] != "__main__"
            if not is_imported or caller.f_code.co_name != "<module>":
                self._fail()
            warnings.warn(f"{self._name} has not been migrated, so this use is skipped", stacklevel=2)
        return type(self)(self._name, max(self._calls_put_off - 1, 0))

    def __mro_entries__(self, bases: Any) -> tuple[type]:
        return (type(vars(self)["__name__"], (), {"__new__": self._fail}),)

    def __eq__(self, other: object) -> bool:
        if sys._getframe(1).f_globals.get("__name__") != "typing":
            self._fail()
        return self is other

    def __repr__(self) -> str:
        return f"<{self._name}, which has not been migrated>"

    def _fail(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(f"{self._name} has not been migrated: see the TODO comment where it is named")

    __setattr__ = __call__  # type: ignore[assignment, misc]
    __bool__ = __lt__ = __le__ = __gt__ = __ge__ = __index__ = __float__ = __str__ = _fail
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = __neg__ = __call__
    __iter__ = __len__ = __setitem__ = __enter__ = __exit__ = __instancecheck__ = __subclasscheck__ = _fail
    __getitem__ = __or__ = __ror__ = __call__
    __hash__ = object.__hash__

"""Long work says which stage it is in. Nothing is shown unless a caller listens."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[float], None]
Listener = Callable[[str, float | None], AbstractContextManager[Advance]]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def stage(name: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """Mark a stage of work. The context gives a function to call with each amount done."""
    listener = _listener.get()
    return listener(name, total) if listener else nullcontext(lambda _: None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send every stage begun inside the context to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)

"""Settings that only a process's owner may choose: the command line for itself, and for its workers."""

import gc


def allocator_settings(cores: int) -> dict[str, str]:
    """Environment variables, to be set before Polars is imported, by which it reuses the memory it frees.

    Its jemalloc otherwise reuses only within one of many arenas, for half a second, and nothing over 8 MB.
    Faulting the memory in again took a tenth of the time on logs and on pages.
    """
    return {"_RJEM_MALLOC_CONF": f"narenas:{max(cores // 2, 1)},dirty_decay_ms:2000,oversize_threshold:0"}


def tune() -> None:
    """Suit Python and the C library to making and freeing much memory."""
    gc.set_threshold(100_000)  # we make millions of short-lived objects and few cycles. The default is 700.
    bytes(30 << 20)  # glibc reuses up to twice the largest piece yet freed, if under 32 MB (see mallopt(3))

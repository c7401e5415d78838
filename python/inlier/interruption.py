"""Long C++ calls that Ctrl-C can stop."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

T = TypeVar("T")

POLL_SECONDS = 0.1
CHECKPOINT_SECONDS = 2


def interruptible(
    work: Callable[[threading.Event], T],
    stop: Callable[[], None] = lambda: None,
    watch: Callable[[], None] = lambda: None,
) -> T:
    """Waits for `work`, and calls `watch` now and then.

    If that or a signal raises an exception, `stop` is called, and the exception goes on once the
    work has ended. Work that is slow to end finds its event set, and should give up unsaved.

    The work has a thread of its own. So KeyboardInterrupt never lands in the middle of an
    environment's step, and the caller's torch.no_grad() does not reach our training.
    """
    abandoned = threading.Event()
    with ThreadPoolExecutor(1, "inlier") as pool:
        future = pool.submit(work, abandoned)
        try:
            while not wait([future], POLL_SECONDS).done:
                watch()
        except BaseException:
            try:
                stop()
                wait([future], CHECKPOINT_SECONDS)
            finally:
                abandoned.set()
            raise
    return future.result()

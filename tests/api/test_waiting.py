import signal
from threading import Event, Timer

import pytest

from dryline.threads import background, wait_for


def test_a_signal_that_lands_on_another_thread_ends_the_wait():
    released = Event()
    work = background(lambda: released.wait(10))
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012
            Timer(0.05, signal.raise_signal, [signal.SIGTERM]).start()
            wait_for(work)
        assert not work.done()
    finally:
        released.set()
        signal.signal(signal.SIGTERM, earlier)

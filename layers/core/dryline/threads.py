"""Work on threads that never hold up Ctrl-C or a deadline."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from functools import partial
from queue import SimpleQueue
from threading import Lock, Semaphore, Thread

_STEP_SECONDS = 0.1


def background[T](work: Callable[[], T]) -> Future[T]:
    """Start `work` on a daemon thread: an executor's threads would be waited for at exit."""
    future: Future[T] = Future()
    Thread(target=_settle, args=(future, work), daemon=True).start()
    return future


def wait_for[T](future: Future[T]) -> T:
    """Wait for a future's result, in steps: an endless wait would not wake for a signal on another thread."""
    while not future.done():
        wait([future], _STEP_SECONDS)
    return future.result()


def _settle[T](future: Future[T], work: Callable[[], T]) -> None:
    try:
        future.set_result(work())
    except BaseException as error:
        future.set_exception(error)


class Workers:
    """Runs jobs as `background` does, but keeps its threads for the next. No job waits for another."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._idle = Semaphore(0)

    def start[T](self, work: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        self._jobs.put(partial(_settle, future, work))
        if not self._idle.acquire(blocking=False):
            background(self._serve)
        return future

    def _serve(self) -> None:
        while True:
            self._jobs.get()()
            self._idle.release()


def map_concurrently[T, R](work: Callable[[T], R], items: Iterable[T], width: int) -> list[R]:
    """Map over `items` on `width` threads. After a failure nothing new starts, and it is raised once the rest end."""
    waiting = list(enumerate(items))[::-1]
    if len(waiting) == 1:
        return [work(waiting[0][1])]
    results: dict[int, R] = {}
    failures: list[Exception] = []
    lock = Lock()

    def drain() -> None:
        while True:
            with lock:
                if failures or not waiting:
                    return
                index, item = waiting.pop()
            try:
                results[index] = work(item)
            except Exception as error:
                failures.append(error)

    for worker in [background(drain) for _ in range(min(width, len(waiting)))]:
        wait_for(worker)
    if failures:
        raise failures[0]
    return [results[index] for index in range(len(results))]

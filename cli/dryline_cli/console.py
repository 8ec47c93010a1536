"""Printing. What came from a user, a model or a server is shown as text, never obeyed as a terminal code."""

import errno
import io
import os
import sys
from collections.abc import Buffer, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import TextIO

import typer

from dryline.terminal import without_control_codes

COLOURS = {"pass": "green", "fail": "red", "error": "yellow", "inconclusive": "yellow", "note": "bright_black"}
_READER_GONE = (errno.EPIPE, errno.ECONNRESET, errno.EIO, errno.EINVAL)  # EIO from a terminal, EINVAL on Windows.


def styled(text: str, colour: str | None = None, *, bold: bool = False) -> str:
    clean = without_control_codes(text)
    return typer.style(clean, fg=colour, bold=bold or None) if colour or bold else clean


def say(text: str = "", colour: str | None = None, *, bold: bool = False) -> None:
    typer.echo(styled(text, colour, bold=bold))


def complain(text: str) -> None:
    for line in text.splitlines():
        typer.echo(f"{styled('error:', 'red', bold=True)} {styled(line)}", err=True)


def warn(text: str) -> None:
    typer.echo(f"{styled('note:', 'yellow', bold=True)} {styled(text)}", err=True)


class SafeOutput(io.RawIOBase):
    """The bytes of a standard stream. What it cannot take is dropped, so printing never stops a command."""

    def __init__(self, stream: TextIO | None) -> None:
        self.name = getattr(stream, "name", None)
        self._stream = stream  # None if the process began with it closed.
        self.failure: OSError | None = None
        """Why output was lost that somebody may want, as on a full disk."""

    def as_text(self) -> TextIO:
        encoding = self._stream.encoding if self._stream else "utf-8"
        return io.TextIOWrapper(self, encoding, errors="backslashreplace", write_through=True)

    def write(self, data: Buffer) -> int:
        if self._stream:
            try:
                self._stream.buffer.write(data)
                self._stream.buffer.flush()
            except OSError as error:
                self.failure = None if error.errno in _READER_GONE else error
                # Python flushes the stream again at exit, and a failure then would change the exit code.
                with Path(os.devnull).open("wb") as nowhere:
                    os.dup2(nowhere.fileno(), self._stream.fileno())
        return memoryview(data).nbytes

    def writable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return self._stream is not None and self._stream.isatty()

    def fileno(self) -> int:
        return self._stream.fileno() if self._stream else super().fileno()


@contextmanager
def safe_printing() -> Iterator[SafeOutput]:
    """Keep any encoding, a closed pipe and a closed terminal from raising. Yields standard output."""
    out, err = SafeOutput(sys.stdout), SafeOutput(sys.stderr)
    with redirect_stdout(out.as_text()), redirect_stderr(err.as_text()):
        yield out

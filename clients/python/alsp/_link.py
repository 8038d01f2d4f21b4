"""The stream of lines to and from an ACM."""

import contextlib
import io
import socket
import subprocess
from typing import IO

from ._errors import Disconnected

_BATCH_LINES = 512
# A refusal can quote its statement if it is among this many of the latest.
_REMEMBERED_LINES = 100_000
# How long an ACM may take to exit once its input is closed.
_EXIT_SECONDS = 5


class Link:
    """Batches statements, and remembers them by line number."""

    def __init__(self, peer: "subprocess.Popen[bytes] | socket.socket"):
        self._peer = peer
        source: IO[bytes] | None
        sink: IO[bytes] | None
        if isinstance(peer, socket.socket):
            source, sink = peer.makefile("rb"), peer.makefile("wb")
        else:
            source, sink = peer.stdout, peer.stdin
        assert source is not None and sink is not None
        self._source = io.TextIOWrapper(source, "utf-8", newline="\n")
        self._sink = sink
        self._batch: list[str] = []
        self._sent: list[str] = []
        self._forgotten = 0

    @property
    def count(self) -> int:
        """The line number of the latest statement."""
        return self._forgotten + len(self._sent) + len(self._batch)

    def statement(self, number: int) -> str:
        index = number - self._forgotten - 1
        return self._sent[index] if index >= 0 else f"line {number}"

    def forget(self, keep: int = 0) -> None:
        extra = len(self._sent) - keep
        self._forgotten += extra
        del self._sent[:extra]

    def write(self, statement: str, urgent: bool = True) -> None:
        self._batch.append(statement)
        if urgent or len(self._batch) == _BATCH_LINES:
            self._flush()

    def _flush(self) -> None:
        batch, self._batch = self._batch, []
        if len(self._sent) > 2 * _REMEMBERED_LINES:
            self.forget(keep=_REMEMBERED_LINES)
        self._sent += batch
        data = ("\n".join(batch) + "\n").encode(errors="backslashreplace")
        try:
            self._sink.write(data)
            self._sink.flush()
        except (OSError, ValueError) as error:
            raise self._gone() from error

    def read(self) -> str:
        try:
            line = self._source.readline()
        except (OSError, ValueError) as error:
            raise self._gone() from error
        if not line.endswith("\n"):
            raise self._gone()
        return line[:-1]

    def _gone(self) -> Disconnected:
        self.close()
        if isinstance(self._peer, socket.socket):
            return Disconnected("the connection to the ACM is closed")
        return Disconnected(
            f"alsp acm has ended with status {self._peer.returncode};"
            " its reasons, if any, are on standard error")

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._sink.close()
        self._source.close()
        if isinstance(self._peer, socket.socket):
            self._peer.close()
            return
        try:
            self._peer.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            self._peer.kill()
            self._peer.wait()

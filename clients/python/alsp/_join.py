"""The two ways to reach an ACM: start one, or connect to one."""

import os
import socket
import subprocess
from typing import Iterable
from urllib.parse import urlsplit

from . import _lines as lines
from ._conversation import Conversation, OnRestore, OnSave
from ._errors import Disconnected
from ._link import Link
from ._simulation import Simulation
from ._time import rounded_down

Path = str | os.PathLike[str]


def join(name: str | None = None, *, lookahead: float | None = None,
         observer: bool = False,
         model: Path | Iterable[Path] = (),
         connect: str | Iterable[str] = (),
         confederation: str | None = None,
         expect: str | Iterable[str] = (),
         saves: Path | None = None, restore: str | None = None,
         on_save: OnSave | None = None, on_restore: OnRestore | None = None,
         ) -> Simulation:
    """Start `alsp acm` and join through it, with a lookahead or as observer.

    The program is ALSP_BIN, or else alsp on PATH. What is left out comes
    from the environment: ALSP_NAME, ALSP_MODEL, ALSP_CONNECT and so on.
    """
    member, statement = _join_statement(name, lookahead, observer, on_save)
    command = [os.environ.get("ALSP_BIN") or "alsp", "acm"]
    for flag, given in (
            ("model", model), ("connect", connect), ("expect", expect),
            ("confederation", confederation), ("saves", saves),
            ("restore", restore)):
        several = [given] if isinstance(given, (str, os.PathLike)) else given
        command += [f"--{flag}={os.fspath(one)}" for one in several or ()]
    try:
        acm = subprocess.Popen(command, stdin=subprocess.PIPE,
                               stdout=subprocess.PIPE)
    except OSError as error:
        raise Disconnected(
            f"cannot run {command[0]}: {error.strerror}; put alsp on PATH,"
            " or name the program in ALSP_BIN") from error
    return _enter(member, statement, lookahead,
                  Conversation(Link(acm), on_save, on_restore))


def connect(address: str, name: str | None = None, *,
            lookahead: float | None = None, observer: bool = False,
            on_save: OnSave | None = None, on_restore: OnRestore | None = None,
            ) -> Simulation:
    """Join through a running `alsp acm --listen`, at [tcp://]HOST:PORT."""
    member, statement = _join_statement(name, lookahead, observer, on_save)
    url = urlsplit("//" + address.removeprefix("tcp://"))
    if url.port is None:
        raise ValueError(f"{address!r} is not HOST:PORT")
    try:
        acm = socket.create_connection((url.hostname, url.port))
    except OSError as error:
        raise Disconnected(f"no ACM answers at {address}: {error}") from error
    acm.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return _enter(member, statement, lookahead,
                  Conversation(Link(acm), on_save, on_restore))


def _join_statement(name: str | None, lookahead: float | None, observer: bool,
                    on_save: OnSave | None) -> tuple[str, str]:
    member = name or os.environ.get("ALSP_NAME")
    if not member:
        raise ValueError("give the simulation a name, or set ALSP_NAME")
    if observer == (lookahead is not None):
        raise ValueError("give either lookahead=SECONDS or observer=True")
    role = "observer"
    if lookahead is not None:
        role = "lookahead " + lines.time(rounded_down(lookahead))
        role += " saves" if on_save else ""
    return member, f"join {lines.name(member)} {role}"


def _enter(member: str, statement: str, lookahead: float | None,
           conversation: Conversation) -> Simulation:
    try:
        conversation.ask(statement)
    except BaseException:
        conversation.link.close()
        raise
    return Simulation(member, rounded_down(lookahead or 0), conversation)

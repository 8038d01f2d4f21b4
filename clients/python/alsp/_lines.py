"""Between Python values and the words of a line."""

import base64
import functools
import json
import math
import re
from dataclasses import dataclass
from typing import Any, Iterable

from ._time import Time, read

END = math.inf
"""Later than any time."""

Values = dict[str, Any]


@dataclass(slots=True)
class Event:
    """A delivery. The fields that its type has no use for are empty."""

    type: str
    """create, update, delete, interaction, locked, denied, wanted, joined,
    resigned, lost, committed or aborted."""
    time: float | None
    """None for a dispatch."""
    sender: str
    """Also who wants a lock, and who joined, resigned or was lost."""
    object: str
    values: Values
    kind: str = ""
    """The class of a new ghost, or the kind of an interaction."""
    attributes: tuple[str, ...] = ()
    reason: str = ""
    label: str = ""


@functools.lru_cache(maxsize=4096)
def name(text: str) -> str:
    """Quote all that could be taken for more than a name."""
    if re.fullmatch(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*", text, re.ASCII):
        if text != "interaction":
            return text
    return json.dumps(text)


def object_id(text: str) -> str:
    origin, _, number = text.rpartition(":")
    if number.isdigit():
        return f"{name(origin)}:{number}"
    return json.dumps(text)


def names(attributes: Iterable[str], keyword: str = "") -> str:
    if isinstance(attributes, str):
        attributes = [attributes]
    return f"{keyword} ({', '.join(map(name, attributes))})"


def time(seconds: float) -> str:
    if isinstance(seconds, Time):
        return seconds.text
    if isinstance(seconds, int):
        return f"{seconds:d}"
    return "end" if seconds == END else repr(float(seconds))


def stamp(at: float | None) -> str:
    return "" if at is None else " at " + time(at)


def _plain(value: Any) -> Any:
    if isinstance(value, (bytes, bytearray, memoryview)):
        return base64.b64encode(value).decode()
    if hasattr(value, "tolist"):  # NumPy's arrays and scalars
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} cannot be sent as a value")


_encode = json.JSONEncoder(separators=(",", ":"), default=_plain).encode
_STRING = r'"(?:[^"\\]|\\.)*"'
_STRING_OR_CONSTANT = re.compile(_STRING + r"|(NaN|-?Infinity)")


def values(fields: Values) -> str:
    text = _encode(fields)
    if "NaN" in text or "Infinity" in text:
        # Python writes these bare, which is not JSON.
        return _STRING_OR_CONSTANT.sub(
            lambda m: f'"{m[0]}"' if m[1] else m[0], text)
    return text


_NAME = rf'(?:[^ ":,()]+|{_STRING})'
_NAMES = re.compile(_NAME)
_PARTS = {
    "NAME": f"({_NAME})",
    "ID": rf"({_NAME}:\d+)",
    " AT": r"(?: at (\S+))?",
    "LIST": rf'\(((?:[^")]|{_STRING})*)\)',
    "REST": "(.*)",
}


def pattern(form: str) -> re.Pattern[str]:
    """Match what follows the first word of a line."""
    for word, part in _PARTS.items():
        form = form.replace(word, part)
    return re.compile(form)


def parts(form: re.Pattern[str], text: str) -> tuple[Any, ...]:
    match = form.match(text)
    if match is None:
        raise ValueError(f"the ACM sent a line that ends in {text!r}")
    return match.groups()


def read_name(word: str) -> str:
    return str(json.loads(word)) if word[0] == '"' else word


def read_id(word: str) -> str:
    if word[0] != '"':
        return word
    origin, _, number = word.rpartition(":")
    return f"{json.loads(origin)}:{number}"


read_time = read


def _read_stamp(word: str | None) -> float | None:
    return None if word is None else read_time(word)


@functools.lru_cache(maxsize=256)
def _read_names(text: str) -> tuple[str, ...]:
    return tuple(map(read_name, _NAMES.findall(text)))


_decode = json.JSONDecoder().raw_decode
_CHANGE = pattern("ID from NAME AT REST")
_CREATE = pattern("ID NAME from NAME AT REST")
_INTERACTION = pattern("NAME from NAME AT REST")
_LOCK = pattern("ID LIST(?: by NAME)? AT")
_MEMBER = pattern(r"NAME (\w+) AT")
_OUTCOME = pattern("NAME ?REST")


def read_event(word: str, rest: str) -> Event | None:
    """Return None if the line is not a delivery."""
    if word == "update":
        ident, sender, at, text = parts(_CHANGE, rest)
        return Event(word, _read_stamp(at), read_name(sender),
                     read_id(ident), _decode(text)[0])
    if word == "interaction":
        kind, sender, at, text = parts(_INTERACTION, rest)
        return Event(word, _read_stamp(at), read_name(sender), "",
                     _decode(text)[0], read_name(kind))
    if word == "create":
        ident, kind, sender, at, text = parts(_CREATE, rest)
        return Event(word, _read_stamp(at), read_name(sender),
                     read_id(ident), _decode(text)[0], read_name(kind))
    if word == "delete":
        ident, sender, at, reason = parts(_CHANGE, rest)
        return Event(word, _read_stamp(at), read_name(sender),
                     read_id(ident), {}, reason=reason)
    if word in ("locked", "denied", "wanted"):
        ident, listed, sender, at = parts(_LOCK, rest)
        return Event(word, _read_stamp(at), read_name(sender or '""'),
                     read_id(ident), {}, attributes=_read_names(listed))
    if word == "member":
        member, news, at = parts(_MEMBER, rest)
        return Event(news, _read_stamp(at), read_name(member), "", {})
    if word in ("committed", "aborted"):
        label, why = parts(_OUTCOME, rest)
        return Event(word, None, "", "", {}, label=read_name(label),
                     reason=read_name(why or '""'))
    return None

"""An Apache `LogFormat` or nginx `log_format`, as pasted from the configuration, becomes a layout."""

import dataclasses
import re
from dataclasses import dataclass

from pagekin.errors import PagekinError
from pagekin.logs.field_names import field_of
from pagekin.logs.parse.known_formats import Layout, w3c
from pagekin.logs.parse.times import checked_format

MAX_CHARACTERS = 4000  # ten times the longest formats in use; the patterns made from it grow with it
STOCK = ("common", "combined", "vhost_combined", "main")

_APACHE = re.compile(r"%%|%[<>]?!?[0-9,]*(?:\{([^}]*)\})?[<>]?(\^t[io]|[A-Za-z])")
_NGINX = re.compile(r"\$(?:\{(\w+)\}|(\w+))")
_QUOTED = re.compile(r"""(?:\s|#[^\n]*\n)*(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)")""", re.DOTALL)
# fmt: off
_LETTERS = {
    "a": "client_ip", "h": "remote_host", "r": "request", "m": "method", "U": "path", "q": "query",
    "s": "status", "v": "server_name", "V": "vhost", "t": "time",
}
_SHAPES = {
    "status": "[0-9]{3}|-", "method": "[A-Z_-]+", "client": "[^ ]+?", "host": "[^ ]*?", "url": "[^ ]*?",
    "query": "[^ ]*?", "forwarded": "[^ ,]*?(?:, ?[^ ,]+?)*",
}
# fmt: on
_ANYTHING = ".*?"
_PATH = "/[^?]*?"  # decoded, so it may hold spaces


@dataclass(frozen=True)
class _Slot:
    """A directive. `group` is None for one that is not needed."""

    group: str | None
    shape: str


def time_format_of(text: str | None) -> str | None:
    """The pattern in a --log-format that is only "%{...}t", which says how a table spells its times."""
    match = re.fullmatch(r"\s*%\{([^}]*%[^}]*)\}t\s*", text or "")
    return checked_format(match[1]) if match else None


def layouts_of(text: str | None) -> tuple[Layout, ...]:
    """The layouts that --log-format adds to those that are recognised anyway."""
    if text is None or text.strip().lower() in STOCK or time_format_of(text):
        return ()
    if len(text) > MAX_CHARACTERS:
        raise PagekinError(f"--log-format has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}.")
    if text.lstrip().startswith("#Fields:"):
        return w3c(text, " "), w3c(text, "\t")
    template = _unwrapped(text.encode(errors="replace").decode())
    is_nginx = len(_NGINX.findall(template)) > len(_APACHE.findall(template))
    tokens, time_format = (_nginx(template), None) if is_nginx else _apache(template)
    fields = {token.group.partition("__")[0] for token in tokens if isinstance(token, _Slot) and token.group}
    for wanted, names in (
        ({"time", "clock"}, "time (%t or $time_local)"),
        ({"request", "url"}, "request (%r or $request)"),
        ({"client", "forwarded", "visitor"}, "client (%h or $remote_addr)"),
    ):
        if not fields & wanted:
            raise PagekinError(
                f"--log-format has no {names}: {text!r}. Paste the whole LogFormat or log_format, "
                "in single quotes so that the shell leaves it alone."
            )
    return (Layout("--log-format", "", _pieces(tokens), time_format=time_format),)


def _unwrapped(text: str) -> str:
    """The template without its directive, name, comments, quotes and line continuations."""
    text = re.sub(r"\\\r?\n|\A(?:\s*#[^\n]*\n)+", "", text).strip()
    lead = re.match(r"(?i:LogFormat|CustomLog\s+\S+|log_format\s+[\w-]+(?:\s+escape=\w+)?)\s+", text)
    position, strings = lead.end() if lead else 0, []
    while match := _QUOTED.match(text, position):
        strings.append(match[1] or match[2] or "")
        position = match.end()
    rest = text[position:]
    # A bare template may itself start with a quoted field.
    bare = not lead and (re.search("[$%]", rest) or all(len(_slots(one)) < 2 for one in strings))
    template = text if bare else "".join(strings) or rest.rstrip(";")
    return re.sub(r"""\\(["'\\tn])""", lambda m: {"t": "\t", "n": ""}.get(m[1], m[1]), template)


def _slots(text: str) -> list[object]:
    return [*_NGINX.findall(text), *_APACHE.findall(text)]


def _slot(name: str, position: int, shape: str | None = None) -> _Slot:
    found = field_of(name)
    if found is None:
        return _Slot(None, shape or _ANYTHING)
    field, rank = found
    return _Slot(f"{field}__{rank * MAX_CHARACTERS + position}", shape or _SHAPES.get(field, _ANYTHING))


def _nginx(template: str) -> list[str | _Slot]:
    shapes = {
        "time_local": "[^ ]+ [+-][0-9]{4}",
        "time_iso8601": "[0-9T:+-]{25}",
        "msec": r"[0-9]+\.[0-9]{3}",
    }
    shapes |= {"query": r"\?[^ ]*?|-|", "uri": _PATH, "request_uri": "[^ ]*?", "scheme": "https?"}
    tokens: list[str | _Slot] = []
    end = 0
    # nginx writes a dash for empty $args, even straight after the path.
    template = re.sub(r"\$\{?is_args\}?\$\{?(?:args|query_string)\}?", "${query}", template)
    for match in _NGINX.finditer(template):
        name = (match[1] or match[2]).lower()
        # These are the machine's name and the request's type, not the site's and the response's.
        known = "" if name in ("hostname", "content_type") else name
        tokens += [template[end : match.start()], _slot(known, match.start(), shapes.get(name))]
        end = match.end()
    return [*tokens, template[end:]]


def _apache(template: str) -> tuple[list[str | _Slot], str | None]:
    tokens: list[str | _Slot] = []
    clock: list[str] = []
    end = 0
    for match in _APACHE.finditer(template):
        tokens.append(template[end : match.start()])
        end, at = match.end(), match.start()
        argument, letter = re.sub("^(?:begin|end):?", "", match[1] or ""), match[2]
        if letter is None:
            tokens.append("%")
        elif letter == "t" and "%" in argument:
            # A time may be spread over several directives. They are joined by spaces.
            tokens.append(_Slot(f"clock__{len(clock)}", _time_shape(argument)))
            clock.append(argument)
        elif letter == "t" and argument:
            tokens.append(_slot("" if argument.endswith("_frac") else "time", at, "[0-9]+"))
        elif letter == "t":
            tokens += ["[", _slot("time", at, r"[^\]]+"), "]"]
        elif letter in "io":
            prefix = "http_" if letter == "i" else "sent_http_"
            tokens.append(_slot(prefix + (match[1] or ""), at))
        else:
            name = "remote_addr" if (letter, argument) == ("a", "c") else _LETTERS.get(letter, "")
            tokens.append(_slot(name, at, {"U": _PATH, "q": r"(?:\?[^ ]*?)?"}.get(letter)))
    return [*tokens, template[end:]], checked_format(" ".join(clock)) if clock else None


def _time_shape(pattern: str) -> str:
    """Time has as many spaces as its pattern, which keeps it from eating its neighbours."""
    spaces = len(pattern.replace("%c", "a b c d e").replace("%r", "a b").split()) - 1
    return " ?" + " +".join(["[^ ]+?"] * (spaces + 1))


def _pieces(tokens: list[str | _Slot]) -> tuple[str | None, ...]:
    """Cut the tokens at each double quote, and describe each part."""
    parts: list[list[str | _Slot]] = [[]]
    for token in tokens:
        first, *others = token.split('"') if isinstance(token, str) else [token]
        parts[-1].append(first)
        parts.extend([other] for other in others)
    return tuple(_piece([one for one in part if one], part is parts[-1]) for part in parts)


def _piece(part: list[str | _Slot], last: bool) -> str | None:
    slots = [token for token in part if isinstance(token, _Slot)]
    if not any(slot.group for slot in slots):
        return None
    if len(part) == 1 and not last:
        return slots[0].group
    if isinstance(part[-1], _Slot) and part[-1].shape == _ANYTHING:
        part[-1] = dataclasses.replace(part[-1], shape=".*")

    def pattern(token: str | _Slot) -> str:
        if isinstance(token, str):
            return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", token)
        return f"(?P<{token.group}>{token.shape})" if token.group else f"(?:{token.shape})"

    # Fields that were added to the format later may follow.
    return "^" + "".join(map(pattern, part)) + (r"(?:[ \t]|$)" if last else "$")

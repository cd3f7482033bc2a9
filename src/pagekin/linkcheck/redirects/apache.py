"""`.htaccess`: the redirects of Apache's mod_alias, and the rules of mod_rewrite."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

import regex

from pagekin.linkcheck.redirects.rule import PROGRAM, Rule

_WORD = re.compile(r'"([^"]*)"|((?:\\\s|\S)+)')
_NO_SUCH_FILE = re.compile(r"!-[dfls]")
_ERROR_FLAG = re.compile(r"g|gone|f|forbidden|r(edirect)?=[45]\d\d")
_REDIRECT_FLAG = re.compile(r"r(edirect)?(=.*)?")


def htaccess(text: str, folder: str) -> Iterator[Rule]:
    """The rules of the file in `folder`, a path with a slash at each end."""
    base, tests = folder, list[str]()
    for line in re.sub(r"\\\r?\n", " ", text).splitlines():
        directive, *words = [quoted or bare for quoted, bare in _WORD.findall(line)] or [""]
        match directive.lower(), words:
            case "rewritebase", [path, *_]:
                base = path.rstrip("/") + "/"
            case "rewritecond", [_, test, *_]:
                tests.append(test)
            case "rewriterule", [pattern, target, *flags]:
                yield from _rewrite(pattern, target, "".join(flags[:1]), tests, folder, base)
                tests = []
            case ("redirect" | "redirectpermanent" | "redirecttemp" | "redirectmatch") as name, [_, _, *_]:
                yield _redirect(words, is_pattern=name == "redirectmatch")


def _redirect(words: list[str], is_pattern: bool) -> Rule:
    has_status = re.fullmatch(r"\d{3}|permanent|temp|seeother|gone", words[0], re.IGNORECASE)
    source, *rest = words[1:] if has_status else words
    target = rest[0] if rest and not rest[0].startswith("#") else None
    if is_pattern:
        return Rule(regex.compile(source), target, forced=True)
    # Redirect matches whole segments, and adds the rest of the path to its target.
    path = unquote(source)
    rest_of_path = "(.*)" if path.endswith("/") else "(/.*)?"
    pattern = regex.compile(f"^{re.escape(path)}{rest_of_path}$")
    return Rule(pattern, target and f"{target}$1", forced=True, lead=path.rstrip("/"))


def _rewrite(
    pattern: str, target: str, flags: str, tests: list[str], folder: str, base: str
) -> Iterator[Rule]:
    names = flags.strip("[]").lower().split(",")
    is_error = any(map(_ERROR_FLAG.fullmatch, names))
    if (target == "-" and not is_error) or pattern.startswith("!"):
        return
    if re.search(r"%[{\d]|\$\{", target):  # it is made from server variables
        target = PROGRAM
    elif not re.match(r"/|\w+://", target):
        target = base + target
    yield Rule(
        regex.compile(pattern, regex.IGNORECASE if {"nc", "nocase"} & set(names) else 0),
        None if is_error else target,
        forced=not tests and (is_error or any(map(_REDIRECT_FLAG.fullmatch, names))),
        conditional=not all(map(_NO_SUCH_FILE.fullmatch, tests)),
        lead=folder.rstrip("/"),
        folder=folder,
    )

"""Faults as CI systems read them: JUnit XML, and GitHub's annotations."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote
from xml.etree import ElementTree

if TYPE_CHECKING:
    import polars as pl

MOST_ANNOTATIONS = 50  # GitHub shows no more for a job

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def described(fault: Mapping[str, Any]) -> str:
    """A fault on one line, without the page to edit."""
    target = fault["url"] if fault["url"] != fault["source"] else ""
    text = f" (“{fault['text']}”)" if fault["text"] else ""
    fix = f" Did you mean {fault['fix']}?" if fault["fix"] else ""
    return f"{target}{text}: {fault['reason']}{fix}".removeprefix(": ")


def junit_xml(
    faults: "pl.DataFrame", failing: "pl.DataFrame", kinds: Sequence[str], errors: Mapping[str, str]
) -> bytes:
    """A suite for each kind and a case for each fault. One that does not fail the gate is skipped.

    Args:
        errors: What each kind that was asked for, and could not be checked, lacked.
    """
    root, failed = ElementTree.Element("testsuites", name="pagekin"), set(failing["id"])
    for kind in kinds:
        cases = [
            (
                row["source"] or kind,
                row["url"],
                "failure" if row["id"] in failed else "skipped",
                described(row),
            )
            for row in faults.filter(kind=kind).iter_rows(named=True)
        ]
        if kind in errors:
            cases.append((kind, kind, "error", f"Could not be checked, for want of {errors[kind]}."))
        outcomes = [case[2] for case in cases]
        counts = {"tests": max(len(cases), 1), "failures": outcomes.count("failure")}
        counts |= {"errors": outcomes.count("error"), "skipped": outcomes.count("skipped")}
        suite = ElementTree.SubElement(
            root, "testsuite", {"name": kind} | {k: str(n) for k, n in counts.items()}
        )
        for page, name, outcome, message in cases or [(kind, kind, "", "")]:
            case = ElementTree.SubElement(suite, "testcase", classname=page, name=name)
            if outcome:
                ElementTree.SubElement(case, outcome, message=message).text = message
    ElementTree.indent(root)
    return _NOT_XML.sub("\ufffd", ElementTree.tostring(root, "unicode", xml_declaration=True)).encode()


def is_junit_xml(path: Path) -> bool:
    """Whether `junit_xml` wrote the file, and not a test runner."""
    with path.open("rb") as file:
        return b'<testsuites name="pagekin"' in file.read(200)


def github_annotations(faults: "pl.DataFrame", failing: "pl.DataFrame", source: str) -> Iterator[str]:
    """Workflow commands: errors for what fails the gate, then warnings for the rest."""
    rest = faults.join(failing, on="id", how="anti", maintain_order="left")
    rows = [("error", row) for row in failing.head(MOST_ANNOTATIONS).iter_rows(named=True)]
    rows += [("warning", row) for row in rest.head(MOST_ANNOTATIONS - len(rows)).iter_rows(named=True)]
    for level, row in rows:
        properties = {"file": _file(source, row["source"]), "title": f"{row['kind']} on {row['source']}"}
        written = ",".join(f"{name}={_escaped(value, ':,')}" for name, value in properties.items() if value)
        yield f"::{level} {written}::{_escaped(described(row))}"


def _file(folder: str, url: str) -> str | None:
    """The file that is served at `url`, under whatever prefix."""
    segments = unquote(url).lstrip("/").split("/")
    paths = ("/".join(segments[skipped:]) for skipped in range(len(segments)))
    files = (Path(folder, path, "index.html" if url.endswith("/") else "") for path in paths)
    return next((file.as_posix() for file in files if Path(folder).is_dir() and file.is_file()), None)


def _escaped(text: str, more: str = "") -> str:
    return re.sub(f"[%\r\n{more}]", lambda found: f"%{ord(found[0]):02X}", text)

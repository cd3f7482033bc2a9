"""The commands and code in the docs run, their links lead somewhere, and the references are complete."""

import contextlib
import os
import re
import shlex
import shutil
import subprocess
import sysconfig
from pathlib import Path

import click
import pytest
from samples import pagekin

import pagekin as library
from pagekin.analysis import exports
from pagekin.cli import COMMANDS, cli

ROOT = Path(__file__).parents[1]
PAGES = sorted((ROOT / "docs").rglob("*.md"))
BLOCK = re.compile(r"(<!-- not run -->\n)?```(sh|python|toml)\n(.*?)```", re.DOTALL)


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs")
    pagekin("demo", "--out", folder)
    with contextlib.chdir(folder):
        pagekin("analyze", "access.log", "--pages", "site", "--out", "out")
    return folder


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(text_of(page))], ids=lambda page: page.name
)
def test_examples_run(page, demo):
    shutil.copytree(demo, ".", dirs_exist_ok=True)
    names = {}
    for skipped, language, code in BLOCK.findall(text_of(page)):
        if skipped:
            continue
        if language == "python":
            exec(code, names)
        elif language == "toml":
            Path("example.toml").write_text(code, encoding="utf-8")
            library.Settings.load("example.toml")
        elif all(re.fullmatch(r"pagekin [^|<>*$]*", line) for line in code.replace("\\\n", "").splitlines()):
            for line in code.replace("\\\n", "").splitlines():
                pagekin(*shlex.split(line, comments=True)[1:])
        else:
            path = os.pathsep.join([os.environ["PATH"], sysconfig.get_path("scripts")])
            done = subprocess.run(
                ["sh", "-ec", code], capture_output=True, text=True, env=os.environ | {"PATH": path}
            )
            assert done.returncode == 0, f"{code}\n{done.stderr}"


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", text_of(page), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings], (
                anchor
            )


def test_the_readme_lists_every_page():
    assert [
        page.name for page in PAGES if f"({page.relative_to(ROOT).as_posix()})" not in text_of("README.md")
    ] == []


def test_every_option_is_in_the_reference():
    commands = [cli.get_command(click.Context(cli), name) for name in COMMANDS]
    options = {
        name for command in commands for param in command.params for name in param.opts if name[:2] == "--"
    }
    named = set(re.findall(r"--[a-z-]+[a-z]", text_of("docs/reference/commands.md")))
    assert options - {"--unlabeled"} == named - {"--help", "--version", "--no-prune"}


def test_every_output_and_public_name_is_in_the_reference(demo):
    run = library.Run.load(demo)
    columns = {column for table in exports.TABLES for column in getattr(run, table).columns}
    assert [
        name for name in (*exports.NAMES, *columns) if f"`{name}`" not in text_of("docs/reference/outputs.md")
    ] == []
    assert [
        name
        for name in dir(library)
        if not re.search(rf"`(pagekin\.)?{name}\b", text_of("docs/reference/library.md"))
    ] == []

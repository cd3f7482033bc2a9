from pathlib import Path

import pytest
import samples
from samples import pagekin, write


@pytest.mark.parametrize(
    "command",
    [
        ("classify", "model", "site", "--out", "site/tea/notes.csv"),
        ("evaluate", "site", "--report", "site/tea/0.html"),
        ("train", "site", "--out", "site/tea/0.html"),
        ("pages", "site", "--out", "linked/notes.csv"),
    ],
)
def test_no_command_writes_over_a_file_in_its_source(command):
    pagekin("train", samples.site(), "--out", "model")
    write("site/tea/notes.csv", "my,notes")
    Path("linked").symlink_to("site/tea")
    before = Path(command[-1]).read_bytes()
    assert "inside the input site" in pagekin(*command, status=1).err
    assert Path(command[-1]).read_bytes() == before

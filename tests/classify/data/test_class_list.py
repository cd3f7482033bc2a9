"""Lists of classes, as people keep them."""

from pathlib import Path

import pytest

from pagekin import PagekinError
from pagekin.classify.data.class_list import read_class_list


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("classes.txt", "Tea, green\r\n\r\nTopic\r\n".encode("utf-16")),
        ("classes.txt", b"Tea, green\nTopic"),
        ("classes.txt", b"Our classes\nlabel;description\nTea, green;\nTopic;"),
        ("classes.json", b'["Tea, green", "Topic"]'),
        ("classes.json", b'[{"name": "Tea, green"}, {"name": "Topic"}]'),
    ],
)
def test_plain_lists_and_tables_give_the_same_classes(name, content):
    Path(name).write_bytes(content)
    assert read_class_list(name)["label"].to_list() == ["Tea, green", "Topic"]


def test_a_description_follows_a_tab():
    Path("classes.txt").write_text("Tea\tLeaves, brewed\nChess\n")
    assert read_class_list("classes.txt").rows() == [("Chess", ""), ("Tea", "Leaves, brewed")]


def test_an_unknown_header_is_never_a_class_but_can_be_chosen():
    Path("classes.csv").write_text("intent\nTea\nChess\n")
    with pytest.raises(PagekinError, match="--column label=NAME"):
        read_class_list("classes.csv")
    assert read_class_list("classes.csv", ["label=intent"])["label"].to_list() == ["Chess", "Tea"]

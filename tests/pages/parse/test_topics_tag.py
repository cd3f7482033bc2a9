import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pagekin.pages.parse.topics_tag import parse_topics


@pytest.mark.parametrize(
    ("tag", "topics"),
    [
        ("robotics: 0.8, people", {"people": 1, "robotics": 0.8}),
        (" Topic  1:1;topic 2 = .5 ,, ", {"topic 1": 1, "topic 2": 0.5}),
        ("a: 0,8; b: 50%", {"a": 0.8, "b": 0.5}),
        ("a: 4, b: 1, a: 2", {"a": 1, "b": 0.25}),
        ("a: 0, b: -1, c:, : 3", {"c": 1}),
        ("std::vector, 2024, x: nan", {"2024": 1, "std::vector": 1, "x: nan": 1}),
        ('[{"topic": "a", "weight": 0.5}, "b"]', {"a": 0.5, "b": 1}),
    ],
)
def test_the_topics_tag(tag, topics):
    assert {one["topic"]: one["weight"] for one in parse_topics(tag)} == topics


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(st.lists(st.sampled_from([*':=,;%[]{}" ', "1", "0.5", "1e999", "-", "a", "topic", "É"])).map("".join))
def test_any_topics_tag_gives_usable_weights(tag):
    topics = parse_topics(tag)
    assert all(one["topic"] and 0 < one["weight"] <= 1 for one in topics)
    assert len({one["topic"] for one in topics}) == len(topics)

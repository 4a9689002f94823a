import pytest

ONE = '{"input": "a", "output": 1.0}'
TWO = '{"Output": ["X", "Y"], "input": ["b", "c"], "id": 2}'


@pytest.mark.parametrize("name", ["pairs.json", "pairs"])
@pytest.mark.parametrize(
    "text",
    [
        f"{ONE}\n\n{TWO}",
        f"[\n  {ONE},\n  {TWO}\n]",
        f'{{"version": 1, "data": [{ONE}, {TWO}]}}',
        f'{{"0": {ONE}, "1": {TWO}}}',
        '[["a", "1.0"], [["b", "c"], ["X", "Y"]]]',
        '["a", "1.0"]\n["b c", "X Y"]',
        '{"commands": ["a", "b c"], "actions": ["1.0", "X Y"]}',
        '{"input": {"0": "a", "1": "b c"}, "output": {"1": "X Y", "0": "1.0"}}',
        '{"columns": ["in", "out"], "index": [0, 1], "data": [["a", "1.0"], ["b c", "X Y"]]}',
    ],
)
def test_usual_layouts_read_alike(text, name, pairs_in):
    assert pairs_in(text, name) == [("a", "1.0"), ("b c", "X Y")]


def test_a_single_record(pairs_in):
    assert pairs_in(TWO, "one.jsonl") == [("b c", "X Y")]
    assert pairs_in('{"q": "e\\u0301", "a": ""}', columns="q,a") == [("é", "")]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (f"{ONE}\n{ONE}{ONE}\n", 2, "follows a complete record"),
        (f"{ONE}\n{ONE[:-1]}\n{ONE}\n", 2, "broken JSON"),
        (f"{ONE}\n{ONE[:5]}\n{ONE}\n", 2, "cut off"),
        (f"{ONE[3:]}\n{ONE}\n{ONE}\n", 1, "broken JSON"),
        (f"[\n{ONE},\n{ONE}\n", 3, "cut off"),
        (f"[\n{ONE},\n]", 3, "comma"),
        (f'[\n{ONE},\n{{"input": "a"}}\n]', 3, "which is the output"),
        (f'{ONE}\n{{"input": "a", "output": null}}', 2, "null"),
        (f'{ONE}\n{{"input": "a", "output": true}}', 2, "expected text"),
        ('{"input": "a", "input": "b", "output": "X"}', 1, "repeats a key"),
        ('{"input": ["a", "b"], "output": ["X", "Y"]}', 1, "one pair or two columns"),
        (f'{{"old": [{ONE}], "new": [{ONE}]}}', 1, "2 lists"),
        pytest.param("[" * 200_000, 1, "nested too deeply", id="deep"),
    ],
)
def test_broken_or_ambiguous_json(text, line, cause, refused):
    refused(text, line, cause)

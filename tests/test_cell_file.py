import pytest

from gem_core.cell import load_cell
from gem_core.errors import GemError
from gem_core.graph import sim_graph


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("force: 50", "force: 50.0").replace("0.08\n", "8e-2\n").encode(),
    ],
    ids=["crlf", "bom", "utf-16", "numbers"],
)
def test_a_file_as_people_save_it_loads_the_same(tmp_path, cell, cell_text, save):
    (tmp_path / "cell.yaml").write_bytes(save(cell_text))
    assert load_cell(tmp_path / "cell.yaml") == cell


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("stroke: 0.08", "strok: 0.08", "gripper.strok: unknown key"),
        ("stroke: 0.08", "stroke: 80", "the unit is metres"),
        ("stroke: 0.08", "stroke: .nan", "finite"),
        ("force: 50", "stroke: 0.05", "given twice"),
        ("force: 50", "force: yes", "number"),
        ("-0.7854", "-45", "the unit is radians"),
        ("mount: fixed", "mount: ceiling", "'wrist' or 'fixed'"),
        ("bin: [-0.44", "bin: [-2.44", "outside the workspace"),
        ("-0.55, 0.012]", "-0.55, 0.0]", "touch the belt"),
        ("  width: 0.4", "\twidth: 0.4", "cannot start any token"),
        ("arm: panda", "arm: pando", "unknown arm 'pando'"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, cell_text, right, wrong, cause):
    line = cell_text[: cell_text.index(right)].count("\n") + 1
    (tmp_path / "cell.yaml").write_text(cell_text.replace(right, wrong))
    with pytest.raises(GemError) as caught:
        load_cell(tmp_path / "cell.yaml")
    assert f"line {line}:" in str(caught.value)
    assert cause in str(caught.value)


@pytest.mark.parametrize(
    "content",
    [
        "[" * 17 + "]" * 17,
        "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(40)),
    ],
    ids=["deep", "aliases"],
)
def test_yaml_past_the_limits_is_refused(tmp_path, content):
    (tmp_path / "cell.yaml").write_text(content)
    with pytest.raises(GemError, match="nested over 16 deep, or more than 10000 values"):
        load_cell(tmp_path / "cell.yaml")


def test_damaged_files_give_one_line_or_a_cell(tmp_path, cell_text, rng):
    refused = 0
    for _ in range(200):
        content = bytearray(cell_text.encode())
        for place in rng.integers(len(content), size=3):
            content[place] = rng.choice(list(b"[]{}:,-&*!|>#\n 0a\xff\x00"))
        (tmp_path / "cell.yaml").write_bytes(content)
        try:
            load_cell(tmp_path / "cell.yaml")
        except GemError as error:
            refused += 1
            assert "\n" not in str(error)
    assert refused > 100


@pytest.mark.parametrize(
    "content", ["", "[" * 5000, "#" * 200_000, "!!python/object/apply:os.getpid []"], ids=range(4)
)
def test_files_that_are_no_cell_are_refused(tmp_path, content):
    (tmp_path / "cell.yaml").write_text(content)
    with pytest.raises(GemError, match="cell file"):
        load_cell(tmp_path / "cell.yaml")


@pytest.mark.parametrize(
    "given", [{"count": "1.5"}, {"seed": "-1"}, {"real_time_factor": "nan"}, {"feed": "x"}, {"sede": "1"}]
)
def test_bad_launch_arguments_are_named(given):
    with pytest.raises(GemError, match=next(iter(given))):
        sim_graph(given)

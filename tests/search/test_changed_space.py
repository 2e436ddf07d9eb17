import pytest

from simnas import CategoricalSpace, Choice, EdgeCellSpace, InputError, NodeCellSpace, Search

OLD = {"rate": [0.1, 0.01], "width": [1, 2, 3]}


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "run.jsonl"
    Search(CategoricalSpace(OLD), direction="maximize", journal=path).run(score, 6)
    return path


def score(cell):
    return cell["rate"] + cell["width"]


@pytest.mark.parametrize(
    ("space", "kept"),
    [
        (CategoricalSpace(OLD | {"rate": [1, 0.01, 0.1]}), 6),
        (CategoricalSpace({"width": [3.0, 2.0, 1.0, 4.0], "rate": OLD["rate"]}), 6),
        (CategoricalSpace(OLD | {"width": [3, 4, 5]}), 2),
        (CategoricalSpace(OLD, feasible=lambda cell: cell["width"] < 3), 4),
    ],
)
def test_results_that_are_still_cells_are_kept_and_none_is_lost(space, kept, path, caplog):
    search = Search(space, direction="maximize", journal=path)
    assert len(search.trials) == kept
    assert (f"{6 - kept} of the 6 cells" in caplog.text) == (kept < 6)
    search.run(score, 100)
    assert len(search.trials) == len(list(space.cells()))
    for each in (CategoricalSpace(OLD), space):
        trials = Search(each, direction="maximize", journal=path).trials
        assert {trial.cell: trial.value for trial in trials} == {
            cell: score(cell) for cell in each.cells()
        }


@pytest.mark.parametrize(
    "space",
    [CategoricalSpace(OLD | {"depth": [1]}), CategoricalSpace({"rate": [5], "width": [7]}), "201"],
)
def test_a_wholly_different_space_is_refused(space, path):
    with pytest.raises(InputError, match="another space"):
        Search(space, direction="maximize", journal=path)


@pytest.mark.parametrize("kind", [EdgeCellSpace, NodeCellSpace])
def test_a_space_of_graphs_may_gain_an_operation(kind, tmp_path):
    Search(kind(["a", "b"], 4), "rs", direction="maximize", journal=tmp_path / "j").run(
        lambda cell: 1, 5
    )
    assert (
        len(
            Search(
                kind(["c", "a", "b"], 4), "rs", direction="maximize", journal=tmp_path / "j"
            ).trials
        )
        == 5
    )


def test_two_options_that_became_one_keep_the_exact_ones_result(tmp_path):
    with Search(
        CategoricalSpace({"share": [1, 1.0]}), "rs", direction="maximize", journal=tmp_path / "j"
    ) as search:
        search.add("share=1", 5)
        search.add("share=1.0", 7)
    (kept,) = Search(
        CategoricalSpace({"share": [0.5, 1.0]}), "rs", direction="maximize", journal=tmp_path / "j"
    ).earlier
    assert kept.value == 7


def test_a_parameter_that_comes_back_keeps_the_result_that_was_trained_with_it(tmp_path, caplog):
    narrow = {"width": [1, 2]}
    wide = narrow | {"norm": Choice(["batch", "layer"], default="batch")}
    for space, count, value in ((narrow, 1, 5), (wide, 3, 5), (narrow, 1, 7), (wide, 0, None)):
        with Search(space, "rs", direction="maximize", journal=tmp_path / "j") as search:
            for _ in range(count):
                search.tell(search.ask(), value)
    assert [trial.value for trial in search.trials] == [5] * 4
    assert "1 of the 5 cells" in caplog.text


def test_a_set_in_the_order_of_the_first_release_is_found(tmp_path):
    space = CategoricalSpace({"s": [{1, 8}, {2}]})
    with Search(space, "rs", direction="maximize", journal=tmp_path / "j") as search:
        search.add({"s": {1, 8}}, 5)
    text = (tmp_path / "j").read_text()
    assert text.count("{1, 8}") == 2
    (tmp_path / "j").write_text(text.replace("{1, 8}", "{8, 1}"))
    assert Search(space, "rs", direction="maximize", journal=tmp_path / "j").best.cell["s"] == {
        1,
        8,
    }

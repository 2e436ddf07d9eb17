import gzip
import pickle

import pytest

from simnas import CategoricalSpace, load_benchmark
from simnas.benchmarks import loading
from simnas.benchmarks.base import TEST
from simnas.benchmarks.columnar import accuracies
from simnas.support.errors import InputError
from simnas.tables import delimited

A = "input conv3x3-bn-relu maxpool3x3 output | 0-1 0-2 1-3 2-3"
A_RELABELLED = "input maxpool3x3 conv3x3-bn-relu output | 0-2 0-1 2-3 1-3"
B = "input output | 0-1"
HEADER = "architecture,valid,test,seconds"
CLEAN = f"{HEADER}\n{A},0.9432,0.93,1769.5\n{B},0.5,0.25,20\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")

SAVED_AS = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows": ("Résultats\n" + CLEAN).replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "decimal commas": SEMICOLONS,
    "thousands points": SEMICOLONS.replace("1769", "1.769"),
    "thousands commas": CLEAN.replace("1769.5", '"1,769.5"'),
    "upper case": CLEAN.upper(),
    "title and gaps": "My architecture test,,,\n\n" + CLEAN.replace("\n", "\n,,,\n\n"),
    "index": "," + CLEAN.replace("\ninput", "\n7,input"),
    "spaces": CLEAN.replace(",", " , "),
    "percent": f"architecture,valid,test,seconds\n{A},94.32,93,1769.5\n{B},50,25,20\n",
    "percent signs": f"architecture,valid,test,seconds\n{A},94.32%,93 %,1769.5\n{B},50%,25%,20\n",
    "isomorphic": CLEAN.replace(A, A_RELABELLED),
    "joined": CLEAN + CLEAN,
    "joined with marks": CLEAN.encode("utf-8-sig") + CLEAN.upper().encode("utf-8-sig"),
    "commented header": "# " + CLEAN,
    "comments": "# has: x, architecture, test\n" + CLEAN + '# a,"b\n  # architecture, by size\n',
    "usual names": CLEAN.replace(HEADER, "arch,val_acc,Test Accuracy,train_time"),
    "finished runs": CLEAN.replace("\n", ",108,ok\n").replace("s,108,ok", "s,epoch,status"),
    "exact name first": CLEAN.replace("\n", ",0.1\n").replace("seconds,0.1", "seconds,val_acc"),
}


def load(tmp_path, content, name="table.csv", **options):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_benchmark("101", path, seed=0, **options)


@pytest.mark.parametrize("form", SAVED_AS)
def test_tables_as_people_save_them(space, tmp_path, form):
    table = load(tmp_path, SAVED_AS[form])
    assert len(table) == 2
    assert table.query(space.parse(A)) == (0.9432, 0.93, 1769.5)
    assert table.query(space.parse(B)) == (0.5, 0.25, 20)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "header"),
        (b"PK\3\4" + bytes(range(256)), "not text in UTF-8"),
        ("architecture,accuracy\n", "columns architecture and valid"),
        ("architecture,valid\n", "no rows"),
        ("architecture,valid,Valid\n", "two columns"),
        (f"architecture,valid\n{B},\n", "no accuracies"),
        (CLEAN.replace("0.5,", ","), "line 3: valid is empty"),
        (CLEAN.replace("0.5,", "50,"), "line 3: valid is '50', but other rows look like fractions"),
        (CLEAN.replace("0.5,", "-0.5,"), "line 3: valid is '-0.5'"),
        (CLEAN.replace("0.5,", "inf,"), "line 3: valid is 'inf'"),
        (CLEAN.replace("0.5,", "0,5,"), "line 3: it has 5 fields"),
        (CLEAN.replace(",20", ",0"), "line 3: seconds is '0'"),
        (CLEAN.replace("maxpool", "avgpool"), "line 2: .* unknown operation"),
        (SEMICOLONS.replace("1769,5", "1769.5"), "decimal mark"),
        (CLEAN[:-10], "cut short"),
        (f"architecture,valid,note\n{A},0.9,good\n{B},0.", "line 3: .* cut short"),
        ("arch,val_acc,valid_accuracy\n", "'val_acc' and 'valid_accuracy', could be valid"),
        (CLEAN + CLEAN.replace("valid,test", "test,valid"), "line 4: this header differs"),
        (CLEAN + "# " + CLEAN.replace("valid,test", "test,valid"), "line 4: this header differs"),
        (CLEAN + "#N/A,0.5,0.5,1\n", "line 4: '#N/A'"),
        (CLEAN.replace("0.5,", "#DIV/0!,"), "line 3: valid is '#DIV/0!'"),
        (CLEAN.replace("0.5,", "50%,"), "line 2: .* line 3 has a percent sign"),
        (f"architecture,valid\n{A},150%\n", "line 2: valid is '150%'"),
        (f"{A},0.9\narchitecture,valid\n{B},0.5\n", "line 1 looks like a row"),
        ("architecture,valid\n" + f"{B},50\n" * 9 + f"{A},0.9\n", "line 11: .* may be a fraction"),
        (f"architecture,valid,Status\n{A},0.9,done\n{B},0.1,PRUNED\n", "line 3: .* Status is done"),
        (f"architecture,epoch,valid\n{A},4,0.3\n{A},108,0.9\n", "4 to 108.* line 2; .* is 108"),
    ],
)
def test_a_bad_table_names_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        load(tmp_path, content)


def test_a_truncated_archive(tmp_path):
    with pytest.raises(InputError, match="truncated"):
        load(tmp_path, gzip.compress(CLEAN.encode())[:-9], "table.csv.gz")


def test_too_many_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "MAX_ROWS", 1000)
    with pytest.raises(InputError, match="may have 1,000 rows"):
        load(tmp_path, CLEAN + "not even parsed\n" * 2000)


def test_repeats_are_drawn_or_averaged(space, tmp_path):
    content, cell = f"architecture,valid\n{A},0.25\n{B},0.1\n{A_RELABELLED},0.75\n", space.parse(A)
    table = load(tmp_path, content)
    assert {table.query(cell) for _ in range(40)} == {(0.25, None, None), (0.75, None, None)}
    assert load(tmp_path, content, noise_free=True).query(cell).valid == 0.5


def test_with_only_test_the_search_runs_on_it_and_says_so(space, tmp_path):
    table = load(tmp_path, f"architecture,test\n{B},0.5\n")
    assert table.query(space.parse(B)) == (0.5, 0.5, None)
    assert "searched on test accuracy" in str(table.source)
    with pytest.raises(InputError, match="no row for"):
        table.query(space.parse(A))


def test_an_edited_file_is_converted_again(space, tmp_path):
    load(tmp_path, CLEAN)
    assert load(tmp_path, CLEAN.replace("0.5,", "0.6,")).query(space.parse(B)).valid == 0.6


def test_a_row_that_was_made_a_comment_is_named_at_every_load(space, tmp_path):
    (tmp_path / "table.csv").write_text(CLEAN + f"#{B},0.1,0.1,1\n")
    for _ in range(2):
        with pytest.warns(UserWarning, match="skipped as a comment or title: line 4"):
            table = load_benchmark("101", tmp_path / "table.csv")
        assert table.mean(space.parse(B)).valid == 0.5


def test_a_conversion_by_an_earlier_reader_is_not_served(tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(loading, "READER_VERSION", 2)
        earlier.setattr(accuracies, "refuse_unfinished_runs", lambda *_: None)
        assert len(load(tmp_path, f"architecture,valid,state\n{A},0.9,ok\n{B},0.1,killed\n")) == 2
    with pytest.raises(InputError, match="state is 'killed'"):
        load_benchmark("101", tmp_path / "table.csv")


def test_a_users_table_follows_feasible_and_parse(tmp_path):
    class Mirrored(CategoricalSpace):
        def parse(self, text):
            return super().parse(text.translate(str.maketrans("13", "31")))

    path, choices = tmp_path / "table.csv", {"d": [1, 2, 3]}
    path.write_text("architecture,valid\nd=1,0.1\nd=2,0.2\nd=3,0.3\n")
    space = CategoricalSpace(choices)
    whole, first = load_benchmark(space, path), space.parse("d=1")
    assert pickle.loads(pickle.dumps(whole)).mean(first).valid == 0.1
    assert load_benchmark(Mirrored(choices), path).mean(first).valid == 0.3

    shallow = CategoricalSpace(choices, lambda cell: cell["d"] < 2)
    with pytest.warns(UserWarning, match="not feasible: line 3 and 1 more"):
        part = load_benchmark(shallow, path)
    assert len(part) == 1
    assert part.source.digest != whole.source.digest

    path.write_text("architecture,valid\nd=1,0.1\nd=2,\n")
    with pytest.warns(UserWarning, match="not feasible: line 3"):
        assert load_benchmark(shallow, path).mean(first).valid == 0.1
    path.write_text("architecture,valid\nd=1,0.1\nd=4,0.2\n")
    with pytest.raises(InputError, match=r"line 3: .* unknown"):
        load_benchmark(shallow, path)


def test_the_real_table(space, real_table):
    real_table.require_whole_space()
    assert real_table.means(list(space.cells()))[:, TEST].max() == 0.9431758

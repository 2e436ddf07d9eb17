import csv
import gzip

import numpy as np
import pytest

from simnas.support.errors import InputError
from simnas.tables import delimited
from simnas.tables.delimited import read_sheet
from simnas.tables.numerals import is_numeric, read_numbers


@pytest.fixture(params=[1, 1000], ids=["line by line", "in one block"])
def read(tmp_path, monkeypatch, request):
    monkeypatch.setattr(delimited, "_LINES_AT_ONCE", request.param)

    def read(content):
        (tmp_path / "table.csv").write_bytes(content.encode())
        return read_sheet(tmp_path / "table.csv")

    return read


def texts(sheet):
    return {name: [c.texts[code] for code in c.codes] for name, c in sheet.columns.items()}


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        ("act,units,loss\nrelu,8,2\ntanh,16,3\n", [2, 3]),
        ('act,units,loss\r\n relu , 8,"2\n"\r\n , ,\r\ntanh,16,3\r\n', [2, 5]),
        ("My runs, sorted\n\nact;units;loss\nrelu;8;2\n;;\ntanh;16;3", [4, 6]),
        ("Runs,,\nact,units,loss,\nrelu,8,2,\ntanh,16,3,\n", [3, 4]),
        ("# act\tunits\tloss\nrelu\t8\t2\n# more\ntanh\t16\t3\n", [2, 4]),
        ('act,units,loss\nrelu,8,2\n"# a, b",,\n\ufeffACT,units,loss\ntanh,16,3\n', [2, 5]),
    ],
)
def test_any_header_is_found_and_rows_know_their_lines(read, content, lines):
    sheet = read(content)
    assert texts(sheet) == {"act": ["relu", "tanh"], "units": ["8", "16"], "loss": ["2", "3"]}
    assert sheet.columns["loss"].lines.tolist() == lines


@pytest.mark.parametrize("firsts", [["#1", "#2"], ["5", "#N/A"], ["#REF!", "#2"]])
def test_a_row_may_start_with_a_hash(read, firsts):
    assert texts(read("run,loss\n" + "".join(f"{run},1\n" for run in firsts)))["run"] == firsts


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("1,2\n3,4\n", "header"),
        ("a,a\n1,2\n", "two columns are named 'a'"),
        ("a,b\n1,2\n#3,4\n", "line 3 starts with '#'"),
        ("a,b,c\n1,2,3\n4,5\n", "line 3: it has 2 fields"),
        ("a,b,c\n1,2,3\na,c,b\n4,5,6\n", "line 3: this header differs from the one on line 1"),
        ('a,b\n1,"x\n2,y\n', "line 2: a quote opens here and never closes"),
        ('a,b\n1,x\n2,"y', "line 3: a quote opens here and never closes"),
        ('a,b\n1,"x\n2,y\n3,z"\n4,w\n', "line 2: a quote opens here and takes in"),
        ('a,b\n"x,1\n"y",2\n', "line 2: a quote opens here and takes in"),
    ],
)
def test_a_doubtful_file_is_refused_at_its_line(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@pytest.mark.parametrize("separator", ",;\t|")
def test_what_the_csv_module_writes_is_read_back(tmp_path, separator):
    rng = np.random.default_rng(0)
    notes = rng.choice(["", 'a "b"', "x, y; z|", "two\n# lines", "é"], 600).tolist()
    losses = rng.normal(size=600).tolist()
    with (tmp_path / "table.csv").open("w", encoding="utf-8", newline="") as file:
        rows = [("note", "loss"), *zip(notes, losses, strict=True)]
        csv.writer(file, delimiter=separator).writerows(rows)
    sheet = read_sheet(tmp_path / "table.csv")
    assert texts(sheet)["note"] == notes
    assert [is_numeric(column) for column in sheet.columns.values()] == [False, True]
    assert read_numbers(sheet, ["loss"])["loss"].tolist() == losses


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("120,350;0,5", [120.35, 0.5]),
        ("120,350;0.5", [120350, 0.5]),
        ("1.204;1.000.000", [1204, 1e6]),
        ("1 204,5;1,5E-3", [1204.5, 0.0015]),
        ("1'204;-inf", [1204, -np.inf]),
        ("93 %;#N/A", [93, np.nan]),
    ],
)
def test_all_columns_show_the_decimal_mark(read, rows, expected):
    numbers = read_numbers(read(f"a;b\n{rows}\n"), "ab")
    np.testing.assert_array_equal([numbers[name][0] for name in "ab"], expected)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("1;7\n2;120,350", "line 3: b is '120,350', and no other number shows"),
        ("1;1.204", "line 2: b is '1.204', and no other number shows"),
        ("0,5;0.5", "line 2: b is '0.5'; .* ',' as the decimal mark"),
        ("1;9 5", "line 2: b is '9 5'"),
        ("1;3_1", "line 2: b is '3_1'"),
        ("5%;1\n6;1", "line 3: a is '6', but line 2 has a percent sign"),
    ],
)
def test_a_doubtful_number_is_refused(read, rows, cause):
    with pytest.raises(InputError, match=cause):
        read_numbers(read(f"a;b\n{rows}\n"), "ab")


def test_a_real_table_is_read_as_the_csv_module_reads_it(real_data):
    path = real_data / "nb101/validation_sample.csv.gz"
    with gzip.open(path, "rt") as file:
        expected = {name: rest for name, *rest in zip(*csv.reader(file), strict=True)}
    assert texts(read_sheet(path)) == expected

import pytest

from simnas import Choice, Float, InputError, Int, ParameterSpace, Part, get_space
from simnas.commands.tune.space_file import read_space

EVERY_KIND = """
rate = {low = 1e-5, high = 0.1, log = true}
layers = {low = 2, high = 12, step = 2}
share = {low = 0, high = 1, step = 0.25}
optimiser = ["sgd", "adam"]
momentum = {low = 0, high = 0.99, when = {optimiser = ["sgd"]}}
"model.size" = {options = ["small", "large"], ordered = true}
data = "café"

[cell]
space = 201
when = {layers = 2}
"""


@pytest.mark.parametrize(
    ("encoding", "newline"),
    [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r\n")],
)
def test_a_file_gives_the_space_that_python_would(encoding, newline, tmp_path):
    (tmp_path / "space.toml").write_text(EVERY_KIND, encoding, newline=newline)
    expected = {
        "rate": Float(1e-5, 0.1, log=True),
        "layers": Int(2, 12, step=2),
        "share": Float(0, 1, step=0.25),
        "optimiser": ["sgd", "adam"],
        "momentum": Float(0, 0.99, when={"optimiser": ["sgd"]}),
        "model.size": Choice(["small", "large"], ordered=True),
        "data": ["café"],
        "cell": Part(get_space("201"), when={"layers": 2}),
    }
    assert read_space(tmp_path / "space.toml").identity == ParameterSpace(expected).identity


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("= {low = 2, high = 1}", "wrong way round"),
        ("= {low = 0, high = 0.1, log = true}", "above 0"),
        ("= {low = 1}", "high"),
        ("= {low = 0, high = 1}", "high = 1.0"),
        ("= {low = 1, high = 9, logg = true}", "logg"),
        ("= {low = '1', high = 9}", "got `str`"),
        ("= {low = 1, high = inf}", "finite"),
        ("= {min = 1, max = 9}", "needs low and high"),
        (".lr = {low = 1, high = 9}", '"odd.lr"'),
        ("= []", "one option or more"),
        ("= [2026-01-01]", "date"),
        ("= {space = '202'}", "unknown space"),
        ("= {options = [1, 2], when = {fine = ['c']}}", "unknown option"),
        ("= [True, False]", "line 2"),
        ("= [1, 2", "not TOML"),
    ],
)
def test_a_wrong_entry_is_refused_by_name(entry, cause, tmp_path):
    (tmp_path / "space.toml").write_text(f"fine = ['a', 'b']\nodd {entry}\n")
    with pytest.raises(InputError, match=r"space\.toml.*\bodd\b") as refusal:
        read_space(tmp_path / "space.toml")
    assert cause in str(refusal.value)


def test_a_share_that_was_written_with_whole_ends_is_refused(tmp_path):
    (tmp_path / "space.toml").write_text("dropout = {low = 0, high = 1}")
    with pytest.raises(InputError, match=r"high = 1\.0"):
        read_space(tmp_path / "space.toml")
    (tmp_path / "space.toml").write_text("skip = {low = 0, high = 1, step = 1}")
    assert read_space(tmp_path / "space.toml").size == 2

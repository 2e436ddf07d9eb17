"""What all commands share: paths with a tilde, narrow encodings, and the options of --redraw."""

import io
import sys

import pytest

from simnas import InputError
from simnas.commands import figure_options, images, pretrain
from simnas.commands.defaults import data_by_space


def parse(text):
    return figure_options.make_parser().parse_args(text.split())


@pytest.mark.parametrize("command", [figure_options, images, pretrain])
def test_help_and_later_output_survive_a_narrow_encoding(command, monkeypatch):
    streams = [io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True) for _ in range(2)]
    monkeypatch.setattr(sys, "stdout", streams[0])
    monkeypatch.setattr(sys, "stderr", streams[1])
    with pytest.raises(SystemExit, match="0"):
        command.make_parser().parse_args(["--help"])
    for stream in streams:
        stream.write("δ ±")
        assert stream.buffer.getvalue().endswith(b"\\u03b4 \xb1")


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    of_images = images.make_parser().parse_args(["~/x", "--out=~/x"])
    paths = [
        of_images.data,
        of_images.out,
        pretrain.make_parser().parse_args(["--out=~/x"]).out,
        parse("--out=~/x").out,
        data_by_space(parse("--data=~/x"))["101"],
        data_by_space(parse("--bench all --data 301=~/x"))["301"],
    ]
    assert set(paths) == {tmp_path / "x"}


@pytest.mark.parametrize(
    "option", ["--queries 9", "--seconds 9", "--encoder e", "--bench 301", "--study cate"]
)
def test_redraw_refuses_what_it_would_ignore(option):
    with pytest.raises(InputError, match=f"would ignore {option.split()[0]};"):
        figure_options.check_redraw(parse(f"--redraw --out x {option}"))


@pytest.mark.parametrize(
    "options",
    ["--bench 201 --data x --dataset cifar10 --noise-free", "--out x --study cate --first-seed 0"],
)
def test_redraw_takes_what_has_an_effect(options):
    assert figure_options.check_redraw(parse(f"--redraw {options}")) is None

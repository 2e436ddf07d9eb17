import pytest

from simnas import InputError, load_table
from simnas.commands.suite import read_suite
from simnas.support.decoding import decode_text

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("word", ["", "relu", "é", "µs", "±3", "°C", "€", "“x”", "×2", "½", "\xa0"])
def test_a_short_text_keeps_every_character(word, encoding):
    for text in (word, f"op,loss\n{word},1\n", f"{word};loss\r\n{word};0,5\r\n"):
        assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize("word", ["→", "🙂", "свёртка", "畳み込み", "\u200b", "\x1b[1mδ", "Ã©"])
def test_utf_8_is_never_taken_for_another_encoding(word):
    text = f"op,loss\n{word},1\n{word},2\n"
    assert decode_text(text.encode()) == text


@pytest.mark.parametrize(
    "content",
    [
        "op,loss\n".encode("utf-16-le"),
        "op,loss\n".encode("utf-16")[:-1],
        "op\n、\n".encode("shift_jis"),
        "café,1\n".encode() + "café,2\n".encode("cp1252"),
        "op\n".encode("utf-8-sig") + b"caf\xe9\n",
    ],
)
def test_what_no_one_encoding_decodes_is_refused(content):
    with pytest.raises(InputError, match=r"save .*it as UTF-8"):
        decode_text(content)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_options_that_differ_in_an_accent_far_down_a_table_stay_apart(encoding, tmp_path):
    text = "corpus,loss\n" + "plain,3\n" * 20_000 + "thé,1\nthè,2\n"
    (tmp_path / "table.csv").write_text(text, encoding)
    bench = load_table(tmp_path / "table.csv", minimize="loss", choices=["corpus"])
    means = {cell["corpus"]: bench.mean(cell).value for cell in bench.space.cells()}
    assert means == {"plain": 3, "thé": 1, "thè": 2}


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_suite_opens_as_windows_saves_it(encoding, tmp_path):
    (tmp_path / "suite.toml").write_text(
        '[tables]\r\n"thé" = {bench = "101"}', encoding, newline=""
    )
    assert list(read_suite(tmp_path / "suite.toml", None).tables) == ["thé"]

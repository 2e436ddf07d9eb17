import hashlib
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import islice

import numpy as np
import pytest
from tfrecord.reader import tfrecord_iterator

from simnas import load_benchmark
from simnas.benchmarks.built_in import BUILT_IN
from simnas.benchmarks.conversion import converted
from simnas.benchmarks.download import RemoteFile
from simnas.benchmarks.formats.tfrecord import payloads
from simnas.benchmarks.nb101.official import read_trainings
from simnas.support.errors import InputError
from tools.synthetic_nb101 import made_up_score, records, write_tfrecord


@pytest.fixture(scope="module")
def full_size(space, tmp_path_factory):
    path = tmp_path_factory.mktemp("official") / "nasbench_only108.tfrecord"
    yield write_tfrecord(path, records(space.cells()))
    path.unlink()


@pytest.fixture
def short(space, tmp_path):
    return write_tfrecord(tmp_path / "s.tfrecord", records(islice(space.cells(), 9), [4, 108]))


def test_real_records(real_data):
    path = real_data / "nb101/ecnas_20_records.tfrecord"
    assert list(payloads(path)) == [bytes(record) for record in tfrecord_iterator(str(path))]
    trainings = list(read_trainings(path, epochs=4))
    assert len(trainings) == 20
    for training in trainings:
        assert training.cell.official_hash == training.hash
        assert 0.05 < training.valid < 1 < training.seconds
    with pytest.raises(InputError, match="0 trainings of 108 epochs"):
        load_benchmark("101", path)


def test_a_full_size_file(space, full_size):
    benchmark = load_benchmark("101", full_size, seed=0)
    benchmark.require_whole_space()
    assert "not the official checksum" in str(benchmark.source)
    rng = np.random.default_rng(0)
    for cell in (space.sample(rng) for _ in range(50)):
        repeats = {made_up_score(cell, repeat) for repeat in range(3)}
        assert {benchmark.query(cell) for _ in range(60)} == repeats
        assert set(map(tuple, benchmark.query_many([cell] * 60).tolist())) == repeats
        assert benchmark.mean(cell) == pytest.approx(made_up_score(cell, 1))
    assert load_benchmark("101", full_size.parent).source == benchmark.source


def test_other_epoch_budgets_are_passed_over(short):
    assert len(list(read_trainings(short))) == 27


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data, "27 trainings"),
        (lambda data: b"", "0 trainings"),
        (lambda data: data[:-7], "truncated at byte"),
        (lambda data: data + b"\1\2", "truncated at byte"),
        (lambda data: data[:100] + b"#" + data[101:], "checksum is wrong"),
        (lambda data: b"\xff" * 8 + data[8:], "not a TFRecord"),
    ],
)
def test_damage_is_named(short, damage, cause):
    short.write_bytes(damage(short.read_bytes()))
    with pytest.raises(InputError, match=cause):
        load_benchmark("101", short)


@pytest.mark.parametrize(
    "payload", [b"\n\x05other", b"[1]", b'["h",108,"0100","input,output","AA=="]']
)
def test_another_kind_of_tfrecord_is_named(tmp_path, payload):
    with pytest.raises(InputError, match=r"record 1 .* is not a NAS-Bench-101 training"):
        load_benchmark("101", write_tfrecord(tmp_path / "other.tfrecord", [payload]))


def test_an_interrupted_or_damaged_conversion_is_not_trusted(builtin, monkeypatch):
    def convert(number):
        return lambda: (builtin.source, {"a": np.full(99, number), "b": np.full(99, number)})

    def save_one_then_stop(path, array, save=np.save):
        save(path, array)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(np, "save", save_one_then_stop)
        with pytest.raises(KeyboardInterrupt):
            converted("interrupted", convert(1))
    assert converted("interrupted", convert(2)).arrays["a"][0] == 2
    kept = converted("interrupted", convert(3))
    assert kept.arrays["a"][0] == 2
    (kept.folder / "b.npy").unlink()
    assert converted("interrupted", convert(4)).arrays["a"][0] == 4


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves `server.body` on loopback, in place of the official file."""
    table = b"architecture,valid\ninput output | 0-1,0.5\n"

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(404 if server.body is None else 200)
            self.send_header("Content-Length", str(len(table)))
            self.end_headers()
            self.wfile.write(server.body or b"")

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.body = table
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/scores"
    remote = RemoteFile("scores.csv", url, hashlib.sha256(table).hexdigest())
    record = BUILT_IN["101"]
    official = record.official._replace(download=remote)
    monkeypatch.setitem(BUILT_IN, "101", replace(record, official=official))
    monkeypatch.setenv("SIMNAS_CACHE", str(tmp_path))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    yield server
    server.shutdown()
    server.server_close()


def test_a_download_becomes_the_default(server):
    downloaded = load_benchmark("101", download=True)
    server.body = None
    assert BUILT_IN["101"].default_source(download=False) == "official"
    assert "scores.csv" in str(downloaded.source)
    assert load_benchmark("101").source == downloaded.source
    assert load_benchmark("101", download=True).source == downloaded.source


@pytest.mark.parametrize("body", [None, b"architecture,va", b"x" * 42])
def test_a_failed_download_leaves_nothing(server, body):
    server.body = body
    with pytest.raises(InputError, match="could not download"):
        load_benchmark("101", download=True)
    assert BUILT_IN["101"].downloaded() is None

"""What is read from free text, in the forms in which real programs print it."""

import re

import pytest

from simnas.search.executors.scripts.expected import Expected, ScriptFailed
from simnas.search.executors.scripts.layout import KnownLayout
from simnas.search.executors.scripts.printed import results_in
from simnas.search.executors.scripts.results import ScriptResults
from simnas.search.executors.scripts.text_lines import STDERR, STDOUT, LineReader
from simnas.support.masking import Secrets


def bar(title, postfix):
    return f"\r{title}: 50%|##  | 5/10 [00:01<00:01, 4.9it/s, v_num=0, {postfix}]"


class Run:
    def __init__(self, folder, output, name="loss", errors="", **expectations):
        expected, known = Expected([name], **expectations), KnownLayout(folder / "layout")
        known.refresh()
        results = ScriptResults(expected, {}, Secrets(), known)
        reports = []
        for stream, text in ((STDERR, errors), (STDOUT, output)):
            reader = LineReader(expected, stream, {}, ["train", "loss=77"])
            for printed in results_in([text.encode()], reader):
                reports += results.take(printed, 1)
        self.live_steps = [step for step, _, _ in reports]
        reports += results.finish()
        self.curve = [(step, told[name]) for step, told, _ in reports]
        self.value = results.outcome(1).told[name]


@pytest.mark.parametrize(
    "line",
    [
        "loss: 0.31",
        "loss = 3.1e-1.",
        "lr=1e-3 optimiser=adam loss=.31,acc=0.9",
        "Epoch 3/10 loss: 0.31 val loss: 0.5 val_loss: 0.6",
        "Final loss: 0.31 ± 0.02",
        "loss: 0,31",
        "loss: 0.31%",
        "loss: tensor(0.3100, device='cuda:0', grad_fn=<NllLossBackward0>)",
        "{'loss': np.float64(0.31), 'val': {'loss': 2}}",
        "{'loss': '0.31', 'grad_norm': '1.2', 'epoch': '0.5'}",
        "{'val': {'acc': 1,\n         'loss': 2},\n 'loss': 0.31}",
        "INFO:root:loss: 0.31",
        "2024-05-01 10:00:00,123 INFO loss=0.31",
        "[2024-05-01 10:00:00,123][__main__][INFO] - {'loss': 0.31}",
        "\x1b[1m9/9\x1b[0m ━━━━ 1s 5ms/step - accuracy: 0.9 - loss: 0.3100 - val_loss: 0.5",
        "params: 1200, loss: 0.31",
        bar("Epoch 1", "loss=0.31"),
        bar("Epoch 1", "loss=0.9") + "loss: 0.31\n" + bar("Epoch 1", "loss=0.9"),
    ],
)
@pytest.mark.parametrize("stream", ["output", "errors"])
def test_a_number_is_read(line, stream, tmp_path):
    assert Run(tmp_path, **{"output": "", stream: line}).value == 0.31


@pytest.mark.parametrize(
    "line",
    [
        "val_loss: 1 val/loss: 1 val loss: 1 train.loss=1 val-loss=1 loss_scale=1 Loss: 1",
        "Epoch 3: val loss: 1",
        "INFO: val loss: 1",
        "INFO:root:aux loss: 1",
        "acc: 0.9, Test: average loss: 1",
        "{'val loss': 1, 'val': {'loss': 1}}",
        "loss: mse",
        "Namespace(rate=0.1, loss=1)",
        'config: {"loss": 1}',
        "Settings:\n  loss: 1",
        "python train.py --loss=1 loss=1",
        "got loss=77",
        "saved loss=1.5.ckpt, loss=1.5.ckpt",
        "train.py:3: UserWarning: slow\n  loss = 1",
    ],
)
def test_other_names_and_echoes_are_not_read(line, tmp_path):
    assert Run(tmp_path, f"loss: 0.31\n{line}\n").value == 0.31


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("loss: 1 | loss: 2", "different numbers"),
        ("loss: 1,234", "thousands or decimals"),
        ("loss: 9/10", "several numbers"),
        ("loss: 0.3 (0.4)", "several numbers"),
        ("loss: tensor([1, 2])", "several numbers"),
        ("loss: 1.2M", "unit"),
        ("loss: 12 ms", "unit"),
        ("[train] loss: 1\n[val] loss: 2", "different things"),
        ("train:\n  loss: 1\ntest:\n  loss: 2", "different things"),
        ("loss: 0.9\nloss: 90%", "percentage"),
    ],
)
def test_an_ambiguous_line_is_refused_unless_json_settles_it(output, cause, tmp_path):
    with pytest.raises(ScriptFailed, match=f"{cause}.*--pattern"):
        Run(tmp_path, output)
    assert Run(tmp_path, output + '\n{"loss": 5}').value == 5


def test_streams_that_disagree_are_refused(tmp_path):
    with pytest.raises(ScriptFailed, match="standard error"):
        Run(tmp_path, "loss: 1", errors="loss: 2")


def test_a_training_that_diverges_has_no_value(tmp_path):
    assert Run(tmp_path, "loss: 1\nloss: nan").value is None


@pytest.mark.parametrize(
    ("name", "output", "live_steps"),
    [
        ("loss", "epoch=1 loss=9\nepoch=2 loss=8", [1, 2]),
        ("loss", "Epoch 1/2\n\r1/2 - loss: 7\r2/2 - loss: 9\nEpoch 2/2\n2/2 - loss: 8", [1]),
        ("loss", "Epoch [1/2], Step [50/50], loss: 9\nEpoch [2/2], Step [50/50], loss: 8", [1, 2]),
        (
            "loss",
            "{'loss': 9, 'epoch': 1.0}\n{'loss': 7, 'epoch': 1.5}\n{'loss': 8, 'epoch': 2}",
            [1, 2],
        ),
        ("validation_0-rmse", "[1]\tvalidation_0-rmse:9\n[2]\tvalidation_0-rmse:8", [1, 2]),
        (
            "val_loss",
            bar("Epoch 1", "val_loss=9")
            + bar("Epoch 2", "val_loss=9")
            + bar("Epoch 2", "val_loss=8")
            + "\nval_loss: 8.001",
            [1, 2],
        ),
    ],
)
def test_a_curve_is_reported_live_once_a_whole_training_is_known(
    name, output, live_steps, tmp_path
):
    first, second = (Run(tmp_path, output, name, steps=2) for _ in range(2))
    assert first.curve == [(1, 9), (2, 8)]
    assert (first.live_steps, second.live_steps) == ([], live_steps)


def test_text_gives_no_curve_to_a_script_that_ends_on_json(tmp_path):
    for _ in range(2):
        run = Run(tmp_path, 'epoch 1 loss: 9\nepoch 2 loss: 8\n{"loss": 3}', steps=2)
        assert (run.curve, run.value) == ([], 3)


def test_a_named_step_takes_the_place_of_the_usual_one(tmp_path):
    assert Run(tmp_path, '{"step": 50, "round": 1, "loss": 9}', step_name="round").curve == [(1, 9)]


def test_patterns_find_a_metric_and_its_step(tmp_path):
    patterns = {"loss": re.compile(r"wrong: (\d+)/"), "pass": re.compile(r"#(\d+)")}
    run = Run(
        tmp_path, "#1 wrong: 9/50 loss: 1\n#2 wrong: 8/50", step_name="pass", patterns=patterns
    )
    assert run.curve == [(1, 9), (2, 8)]

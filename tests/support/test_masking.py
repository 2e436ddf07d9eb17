import shlex
import sys

import pytest

from simnas.support.masking import Secrets, masked_line

SECRET = "Made-Up-0123456789"


@pytest.mark.parametrize(
    "words",
    [
        "--hf-token X",
        "--api-key=X",
        "-password X",
        "key=X",
        "+wandb.apiKey=X",
        "env PGPASSWORD=X AWS_SECRET_ACCESS_KEY=X OPENAI_API_KEY_2=X train",
        "--set=client_secret=X",
        "--verbose --db_pass X --rate 0.1",
        "--db postgres://ann:X@db.example/runs",
        "https://:X@git.example/a",
        "'https://data.example/a?access_token=X&page=2'",
        "-H 'Authorization: Bearer X'",
        """--config '{"auth": {"token": "X"}, "depth": 2}'""",
        "sh -c 'train --token X | tee log'",
        "--token X --again X",
        "'Invalid API key: X'",
    ],
)
def test_a_secret_is_masked_in_any_spelling(words):
    line = words.replace("X", SECRET)
    expected = shlex.split(words.replace("X", "***"))
    assert shlex.split(masked_line(line)) == expected
    assert shlex.split(Secrets().masked(line)) == expected


@pytest.mark.parametrize(
    "line",
    [
        "--max-tokens 512 --token 512 --key=1e-3 --use-token true secret=False",
        "--tokenizer bert-base-uncased --key-dim 64 --key-dim wide --monkey business",
        "--sort-key validation_loss --pad-token '<pad>' --token-file keys/hf.txt",
        "--key '{key}' --token={token} --use-auth-token --rate 0.1",
        "env TOKENIZERS_PARALLELISM=false KEYBOARD=dvorak train",
        "https://data.example:8080/a@b",
    ],
)
def test_what_is_no_secret_stays(line):
    assert masked_line(line) == Secrets().masked(line) == line


@pytest.mark.parametrize("secret", ["hunter2", "two words", "-dash-first", "a'b\\c\"d/é"])
def test_an_odd_secret_is_masked_where_it_is_echoed(secret):
    secrets = Secrets(["train", "--password", secret])
    assert secrets.masked_command(["--password", secret]) == ["--password", "***"]
    assert secrets.masked(f"refused {secret}, {secret!r}") == "refused ***, '***'"


def test_the_secrets_of_variables_and_arguments_are_masked_without_their_names(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["search.py", "--api-key", "from-arguments"])
    monkeypatch.setenv("WANDB_API_KEY", "from-a-variable")
    monkeypatch.setenv("DATABASE_URL", "postgres://ann:from-a-url@db.example")
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "false")
    monkeypatch.setenv("MAX_TOKEN", "4096")
    monkeypatch.setenv("PWD", "/home/ann")
    text = "from-arguments from-a-variable from-a-url false 4096 /home/ann"
    assert Secrets().masked(text) == "*** *** *** false 4096 /home/ann"


def test_a_parameter_stays_whatever_its_name():
    command = ["train", "--key", "Class-Mean", "--token", SECRET]
    masked = Secrets(command).masked(shlex.join(command), cell="rate=0.1 key=Class-Mean")
    assert masked == "train --key Class-Mean --token ***"


def test_the_code_and_the_words_of_a_traceback_stay():
    text = "min(rows, key=lambda row: 1, api_key=os.environ['K'])\nKeyError: 'loss'\nbad token: if"
    assert Secrets().masked(text) == text

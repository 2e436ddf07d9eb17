"""What the usual names of columns say about them."""

import re
from collections.abc import Collection


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# These are whole names.
_REPEATS = _set(
    "seed seeds random_seed random_state rng_seed seed_id repeat repeat_id repetition rep "
    "replicate replica fold cv_fold run run_id run_index run_number"
)
_STEPS = _set("epoch step iteration iter global_step training_iteration")
_TASKS = _set("task task_id task_name dataset data_set dataset_id dataset_name benchmark problem")
_RECORDS = _set(
    "index number no nr row trial trial_number name run_name trial_name state status note notes "
    "comment comments host hostname path"
)
_SECONDS = (  # The first of these that a table has is its training time.
    "seconds train_seconds training_seconds train_time training_time train_time_s runtime "
    "runtime_s runtime_seconds duration duration_s elapsed elapsed_time wall_time walltime "
    "time_total_s time_seconds time_s time"
)

# These are words within a name.
_METRIC_WORDS = _set(
    "acc accuracy auc auroc bleu cost duration elapsed energy err error f1 flops fps gflops "
    "latency logloss loss macs mae memory metric mflops miou mse nll objective parameters params "
    "perplexity ppl precision proxy r2 recall regret reward rmse runtime score seconds test "
    "throughput time top1 top5 updates val valid validation value walltime wer"
)
_CHOICE_WORDS = _set(
    "activation alpha batch beta block blocks channels colsample decay depth dim dropout edge "
    "embed embedding eps epochs epsilon estimators eta expansion filter filters gamma heads "
    "hidden kernel l1 l2 lambda layer layers leaves learning lr module momentum neurons op "
    "optimiser optimizer patience schedule smoothing stride subsample temperature units warmup "
    "wd weight width"
)
_OUTCOME_WORDS = _set("avg best final last mean measured norm peak std stopped total")
_RECORD_WORDS = _set("date datetime hash id idx timestamp uid unnamed uuid")


def plain(name: str) -> str:
    """Return the name in lower case, with an underscore between its words."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", "_", name)
    return "_".join(re.findall(r"[^\W_]+", spaced.lower()))


def _words(name: str) -> set[str]:
    """Return the words of a name, also without a number at the end, as in layer2."""
    words = plain(name).split("_")
    return {*words, *(word.rstrip("0123456789") for word in words)}


def is_repeat(name: str) -> bool:
    return plain(name) in _REPEATS or plain(name).endswith("_seed")


def is_step(name: str) -> bool:
    return plain(name) in _STEPS


def is_task(name: str) -> bool:
    return plain(name) in _TASKS


def is_record(name: str) -> bool:
    """Say whether such a column only labels a row, as an index, a date or a status does."""
    words = _words(name)
    return plain(name) in _RECORDS or bool(words & _RECORD_WORDS and not words & _CHOICE_WORDS)


def is_metric(name: str) -> bool:
    """Say whether the name is a metric's. One like loss_weight is neither that nor a choice's."""
    words = _words(name)
    return "proxy" in words or bool(words & _METRIC_WORDS and not words & _CHOICE_WORDS)


def is_choice(name: str) -> bool:
    words = _words(name)
    return bool(words & _CHOICE_WORDS) and not words & (_METRIC_WORDS | _OUTCOME_WORDS)


def marked_choices(names: Collection[str]) -> list[str]:
    """Return the columns that Optuna, scikit-learn, Ray Tune or MLflow has marked as choices."""
    prefixes = ["config/", "params."]
    if {"number", "state", "value", "datetime_start"}.intersection(names):
        prefixes.append("params_")
    if "mean_fit_time" in names:
        prefixes.append("param_")
    return [name for name in names if name.startswith(tuple(prefixes))]


def seconds_among(metrics: Collection[str]) -> str | None:
    """Return the metric that is the training time, if there is one."""
    by_plain_name = {plain(name): name for name in metrics}
    return next((by_plain_name[name] for name in _SECONDS.split() if name in by_plain_name), None)


def counterpart_on_test(objective: str, metrics: Collection[str]) -> str | None:
    """Return the metric that is the objective on test data, as test_loss is to val_loss."""
    wanted = {"test", *plain(objective).split("_")} - {"val", "valid", "validation", "dev"}
    for name in metrics:
        words = set(plain(name).split("_"))
        if name != objective and words == wanted:
            return name
    return None

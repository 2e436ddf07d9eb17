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
_SCHEDULERS_COUNTERS = _set("training_iteration n_resources")  # Ray Tune's and scikit-learn's.
_TASKS = _set("task task_id task_name dataset data_set dataset_id dataset_name benchmark problem")
_TRIALS = _set("trial trial_id trial_number trial_name number name run_name")
_RECORDS = _TRIALS | _set(
    "index no nr row state status note notes comment comments description host hostname path "
    "user username author tag tags group sweep job_type created updated start_time end_time "
    "source_name source_type commit pid logdir"
)
_SECONDS = (  # The first of these that a table has is its training time.
    "seconds train_seconds training_seconds train_time training_time train_time_s runtime "
    "runtime_s runtime_seconds duration duration_s elapsed elapsed_time wall_time walltime "
    "time_total_s time_seconds time_s time"
)

# These are the names of the columns in a table of accuracies, in lower case and with only their
# letters and digits. A bare "accuracy" or "time" is left out, as it does not say what was measured.
_NAMES_OF_ROLES = {
    "architecture": r"arch(itecture)?(str|string)?|genotype|cell",
    "valid": r"(final)?val(id|idation)?(acc|accuracy)|val|valid|validation",
    "test": r"(final)?test(acc|accuracy)|test",
    "seconds": r"(final)?train(ing)?(time|times|timeseconds|seconds)|seconds|secs",
    "state": r"(run|trial|job|training|exit)?(state|status)",
    "epoch": r"epochs?|trainingiteration",
}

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
_OUTCOME_WORDS = _set("avg best final last mean measured peak std stopped total")
_LOGGED = ("_", "train/", "trainer/", "eval/")  # Names start so in Weights & Biases's summaries.
_RECORD_WORDS = _set("date datetime hash id idx timestamp uid unnamed uuid")


def plain(name: str) -> str:
    """Return the name in lower case, with an underscore between its words."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", "_", name)
    return "_".join(re.findall(r"[^\W_]+", spaced.lower()))


def _words(name: str) -> set[str]:
    """Return the words of a name, also without a number at the end, as in layer2."""
    words = plain(name).split("_")
    return {*words, *(word.rstrip("0123456789") for word in words)}


def role_of(name: str) -> str | None:
    """Return the role that a column of this name has in a table of accuracies, if any."""
    bare = plain(name).replace("_", "")
    roles = (role for role, pattern in _NAMES_OF_ROLES.items() if re.fullmatch(pattern, bare))
    return next(roles, None)


def is_repeat(name: str) -> bool:
    return plain(name) in _REPEATS or plain(name).endswith("_seed")


def is_step(name: str) -> bool:
    return plain(name) in _STEPS


def is_counter(name: str) -> bool:
    """Say whether the column counts how far a run has come, also under a name like train/epoch."""
    last_part = re.split(r"[/.]|^user_attrs_", name)[-1]
    return is_step(last_part) or is_schedulers_counter(name)


def is_schedulers_counter(name: str) -> bool:
    """Say whether it is the counter of a tool that stops bad runs, and does not mark them."""
    return plain(name) in _SCHEDULERS_COUNTERS


def is_trial(name: str) -> bool:
    return plain(name) in _TRIALS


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


def is_outcome(name: str) -> bool:
    """Say whether the name is of what a run has logged, such as best_epoch or train/lr."""
    words = _words(name)
    is_summary = bool(words & _OUTCOME_WORDS and not words & _CHOICE_WORDS)
    return is_metric(name) or is_counter(name) or is_summary or name.startswith(_LOGGED)


def is_choice(name: str) -> bool:
    words = _words(name)
    is_measured = "norm" in words or bool(words & (_METRIC_WORDS | _OUTCOME_WORDS))
    return bool(words & _CHOICE_WORDS) and not is_measured


def is_duration(name: str) -> bool:
    return plain(name) in _SECONDS.split()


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

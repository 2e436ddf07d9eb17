"""simnas as an Optuna sampler, on a real classifier. Needs scikit-learn and the extra `optuna`."""

import optuna
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.svm import SVC

from simnas import OptunaSampler

optuna.logging.set_verbosity(optuna.logging.WARNING)
images, labels = load_digits(return_X_y=True)
x_train, x_valid, y_train, y_valid = train_test_split(
    images / 16, labels, train_size=300, random_state=0
)


def accuracy(trial: optuna.Trial) -> float:
    """Train a classifier, some of whose parameters exist only for some kernels."""
    kernel = trial.suggest_categorical("kernel", ["linear", "rbf", "poly"])
    model = SVC(kernel=kernel, C=trial.suggest_float("C", 1e-3, 1e3, log=True))
    if kernel != "linear":
        model.gamma = trial.suggest_float("gamma", 1e-4, 10, log=True)
    if kernel == "poly":
        model.degree = trial.suggest_int("degree", 2, 5)
    return model.fit(x_train, y_train).score(x_valid, y_valid)


study = optuna.create_study(direction="maximize", sampler=OptunaSampler(seed=0))
study.optimize(accuracy, n_trials=30)
print(f"Best on scikit-learn's digits: {study.best_value:.2%}", study.best_params)

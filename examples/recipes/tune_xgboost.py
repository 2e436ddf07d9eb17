"""Tune XGBoost on scikit-learn's digits. A step is a round of boosting."""

from collections.abc import Mapping
from typing import Any

import xgboost
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from simnas import Float, Int, Search, current_trial

ROUNDS = 30

images, labels = load_digits(return_X_y=True)
x_train, x_valid, y_train, y_valid = train_test_split(
    images, labels, train_size=600, random_state=0
)


class ReportToSearch(xgboost.callback.TrainingCallback):
    def after_iteration(self, model: xgboost.Booster, epoch: int, evals_log: dict) -> bool:
        # XGBoost counts its rounds from 0, and stops when a callback returns True.
        return current_trial().report(epoch + 1, evals_log["validation_0"]["mlogloss"][-1])


def train(cell: Mapping[str, Any]) -> None:
    trial = current_trial()
    model = xgboost.XGBClassifier(
        **cell, n_estimators=ROUNDS, random_state=trial.seed, callbacks=[ReportToSearch()]
    )
    model.fit(x_train, y_train, eval_set=[(x_valid, y_valid)], verbose=False)
    model.save_model(trial.folder / "model.json")


space = {
    "learning_rate": Float(0.01, 1, log=True),
    "max_depth": Int(1, 6),
    "subsample": Float(0.3, 1),
    "colsample_bytree": Float(0.1, 1),
}
with Search(space, direction="minimize", steps=ROUNDS, journal="xgboost/journal.jsonl") as search:
    search.run(train, queries=16, jobs=2)

print(f"Best: {search.best.cell}, with a loss of {search.best.value:.3f}, in {search.best.folder}")

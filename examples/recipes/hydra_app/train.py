"""Train a perceptron on scikit-learn's digits, set up by Hydra. It knows nothing of simnas.

docs/recipes.md has the command that tunes it.
"""

import logging

import hydra
from omegaconf import DictConfig
from sklearn.datasets import load_digits
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

log = logging.getLogger(__name__)


@hydra.main(config_path=".", config_name="config", version_base=None)
def main(config: DictConfig) -> None:
    images, labels = load_digits(return_X_y=True)
    x_train, x_valid, y_train, y_valid = train_test_split(images / 16, labels, random_state=0)
    model = MLPClassifier(
        [config.model.width],
        learning_rate_init=config.optimiser.rate,
        alpha=config.optimiser.decay,
        batch_size=32,
        random_state=config.seed,
    )
    for epoch in range(1, config.epochs + 1):
        model.partial_fit(x_train, y_train, classes=range(10))
        loss = log_loss(y_valid, model.predict_proba(x_valid))
        log.info("epoch: %d, val_loss: %.4f", epoch, loss)


if __name__ == "__main__":
    main()

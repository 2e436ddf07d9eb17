"""Tune a Lightning module on scikit-learn's digits. A step is an epoch."""

from collections.abc import Mapping
from typing import Any

import lightning
import torch
from sklearn.datasets import load_digits
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset, random_split

from simnas import Float, Int, Search, current_trial

EPOCHS = 10

images, labels = load_digits(return_X_y=True)
digits = TensorDataset(torch.tensor(images / 16).float(), torch.tensor(labels))
train_set, valid_set = random_split(digits, [0.7, 0.3], torch.Generator().manual_seed(0))


class Perceptron(lightning.LightningModule):
    def __init__(self, rate: float, width: int, dropout: float) -> None:
        super().__init__()
        self.save_hyperparameters()
        self.layers = nn.Sequential(
            nn.Linear(64, width), nn.ReLU(), nn.Dropout(dropout), nn.Linear(width, 10)
        )

    def training_step(self, batch: list[Tensor]) -> Tensor:
        images, labels = batch
        return nn.functional.cross_entropy(self.layers(images), labels)

    def validation_step(self, batch: list[Tensor]) -> None:
        images, labels = batch
        self.log("val_loss", nn.functional.cross_entropy(self.layers(images), labels))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), self.hparams.rate)


class ReportToSearch(lightning.Callback):
    def on_validation_end(self, trainer: lightning.Trainer, module: Perceptron) -> None:
        if trainer.sanity_checking:  # This validation comes before any training.
            return
        if current_trial().report(trainer.current_epoch + 1, trainer.callback_metrics["val_loss"]):
            trainer.should_stop = True


def train(cell: Mapping[str, Any]) -> None:
    trial = current_trial()
    lightning.seed_everything(trial.seed, verbose=False)
    trainer = lightning.Trainer(
        max_epochs=EPOCHS,
        callbacks=[ReportToSearch()],
        default_root_dir=trial.folder,
        devices=1,  # The search runs trials side by side, so each takes one device.
        logger=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    trainer.fit(
        Perceptron(**cell), DataLoader(train_set, 128, shuffle=True), DataLoader(valid_set, 512)
    )


space = {
    "rate": Float(1e-4, 0.3, log=True),
    "width": Int(16, 256, log=True),
    "dropout": Float(0, 0.6),
}
with Search(space, direction="minimize", steps=EPOCHS, journal="lightning/journal.jsonl") as search:
    search.run(train, queries=10, jobs=2)

print(f"Best: {search.best.cell}, with a loss of {search.best.value:.3f}, in {search.best.folder}")

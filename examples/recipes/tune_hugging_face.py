"""Tune a tiny vision transformer with Hugging Face's Trainer. A step is an epoch."""

from collections.abc import Mapping
from typing import Any

import torch
from sklearn.datasets import load_digits
from transformers import (
    Trainer,
    TrainerCallback,
    TrainerControl,
    TrainerState,
    TrainingArguments,
    ViTConfig,
    ViTForImageClassification,
)

from simnas import Float, Search, current_trial

EPOCHS = 6

digits = load_digits()
rows = [
    {"pixel_values": torch.tensor(image / 16).float()[None], "labels": int(label)}
    for image, label in zip(digits.images, digits.target, strict=True)
]


def new_model() -> ViTForImageClassification:
    """Stand in for your `from_pretrained`, with a model that needs no download."""
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    shape = {"image_size": 8, "patch_size": 4, "num_channels": 1, "num_labels": 10}
    return ViTForImageClassification(ViTConfig(num_hidden_layers=1, **sizes, **shape))


class ReportToSearch(TrainerCallback):
    def on_evaluate(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **given: Any
    ) -> None:
        if current_trial().report(round(state.epoch), given["metrics"]["eval_loss"]):
            control.should_training_stop = True


def train(cell: Mapping[str, Any]) -> None:
    trial = current_trial()
    arguments = TrainingArguments(
        **cell,
        output_dir=trial.folder,
        seed=trial.seed,
        num_train_epochs=EPOCHS,
        eval_strategy="epoch",
        per_device_train_batch_size=64,
        per_device_eval_batch_size=256,
        disable_tqdm=True,
    )
    trainer = Trainer(
        model_init=new_model,  # The Trainer calls it after seeding, so the seed sets the weights.
        args=arguments,
        train_dataset=rows[:400],
        eval_dataset=rows[400:600],
        callbacks=[ReportToSearch()],
    )
    trainer.train()


space = {"learning_rate": Float(1e-4, 0.1, log=True), "weight_decay": Float(1e-4, 0.3, log=True)}
journal = "hugging-face/journal.jsonl"
with Search(space, direction="minimize", steps=EPOCHS, journal=journal) as search:
    search.run(train, queries=8, jobs=2)

print(f"Best: {search.best.cell}, with a loss of {search.best.value:.3f}, in {search.best.folder}")

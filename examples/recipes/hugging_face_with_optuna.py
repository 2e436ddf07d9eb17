"""Let simnas choose the trials of the Trainer's own `hyperparameter_search`.

For two workers, start this script twice in one folder. It needs the extra `optuna`.
"""

import optuna
import torch
from optuna.storages.journal import JournalFileBackend, JournalStorage
from sklearn.datasets import load_digits
from transformers import Trainer, TrainingArguments, ViTConfig, ViTForImageClassification

from simnas import OptunaSampler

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


def space(trial: optuna.Trial) -> dict[str, float]:
    return {
        "learning_rate": trial.suggest_float("learning_rate", 1e-4, 0.1, log=True),
        "weight_decay": trial.suggest_float("weight_decay", 1e-4, 0.3, log=True),
    }


arguments = TrainingArguments(
    output_dir="hugging-face-study",
    num_train_epochs=6,
    eval_strategy="epoch",  # The pruner is asked after each evaluation.
    per_device_train_batch_size=64,
    per_device_eval_batch_size=256,
    disable_tqdm=True,
)
trainer = Trainer(
    model_init=new_model, args=arguments, train_dataset=rows[:400], eval_dataset=rows[400:600]
)
best = trainer.hyperparameter_search(
    space,
    compute_objective=lambda metrics: metrics["eval_loss"],
    n_trials=5,  # Each process trains this many.
    backend="optuna",
    sampler=OptunaSampler(),
    pruner=optuna.pruners.MedianPruner(n_startup_trials=2),
    storage=JournalStorage(JournalFileBackend("hugging-face-study/study.log")),
    study_name="digits",
    load_if_exists=True,
)
print(f"Best: {best.hyperparameters}, with a loss of {best.objective:.3f}, in run-{best.run_id}")

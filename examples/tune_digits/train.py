"""Train a perceptron on scikit-learn's digits. This script knows nothing of simnas.

docs/tune.md has the command that tunes it. It needs PyTorch and scikit-learn.
"""

import argparse
import json

import torch
from sklearn.datasets import load_digits
from torch import nn

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--rate", type=float, default=0.01)
parser.add_argument("--width", type=int, default=64)
parser.add_argument("--layers", type=int, default=2)
parser.add_argument("--dropout", type=float, default=0.0)
parser.add_argument("--optimiser", choices=["sgd", "adam"], default="adam")
parser.add_argument("--momentum", type=float, default=0.9)
parser.add_argument("--normalise", action="store_true")
parser.add_argument("--epochs", type=int, default=20)
options = parser.parse_args()

torch.manual_seed(0)
digits = load_digits()
images, labels = torch.tensor(digits.data / 16).float(), torch.tensor(digits.target)
valid, train = torch.randperm(len(labels)).tensor_split([400])

model, inputs = nn.Sequential(), images.shape[1]
for _ in range(options.layers):
    model.append(nn.Linear(inputs, options.width))
    if options.normalise:
        model.append(nn.BatchNorm1d(options.width))
    model.extend([nn.ReLU(), nn.Dropout(options.dropout)])
    inputs = options.width
model.append(nn.Linear(inputs, 10))

if options.optimiser == "sgd":
    optimiser = torch.optim.SGD(model.parameters(), options.rate, options.momentum)
else:
    optimiser = torch.optim.Adam(model.parameters(), options.rate)

for epoch in range(1, options.epochs + 1):
    model.train()
    for batch in train[torch.randperm(len(train))].split(64):
        optimiser.zero_grad()
        nn.functional.cross_entropy(model(images[batch]), labels[batch]).backward()
        optimiser.step()
    with torch.no_grad():
        logits = model.eval()(images[valid])
    loss = nn.functional.cross_entropy(logits, labels[valid]).item()
    accuracy = (logits.argmax(1) == labels[valid]).float().mean().item()
    print(json.dumps({"step": epoch, "loss": loss, "accuracy": accuracy}))

"""Search for a cell on scikit-learn's digits, retrain the best one and test it.

It needs the torch extra and scikit-learn. Options of simnas images may follow.
"""

import sys

import numpy as np
from sklearn.datasets import load_digits

from simnas import Classifier, main

digits = load_digits()
np.savez("digits.npz", images=digits.images, labels=digits.target)

command = ["images", "digits.npz", "--out", "digits-search", "--trials", "30"]
if status := main([*command, *sys.argv[1:]]):
    sys.exit(status)

classifier = Classifier.load("digits-search/weights.safetensors")
print("The first five images show", *classifier.predict(digits.images[:5]))

import pickle

import numpy as np

from simnas.benchmarks.noise import noise_generator


def test_the_noise_is_numpys_for_that_seed_each_time():
    expected = np.random.default_rng((7, 2)).random(4).tolist()
    for _ in range(2):
        generator = noise_generator((7, 2))
        assert generator.random(2).tolist() == expected[:2]
        assert pickle.loads(pickle.dumps(generator)).random(2).tolist() == expected[2:]

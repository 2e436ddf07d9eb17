"""The tests that Optuna publishes for every sampler, run on ours."""

import pytest

from simnas import OptunaSampler

contract = pytest.importorskip("optuna.testing.pytest_samplers")


class TestOptunasContract(
    contract.BasicSamplerTestCase,
    contract.RelativeSamplerTestCase,
    contract.SingleOnlySamplerTestCase,
):
    @pytest.fixture
    def sampler(self):
        return OptunaSampler

"""The tests that Optuna publishes for every sampler, run on ours."""

import optuna
import pytest

from simnas import OptunaSampler

contract = pytest.importorskip("optuna.testing.pytest_samplers")


class TestOptunasContract(
    contract.BasicSamplerTestCase,
    contract.RelativeSamplerTestCase,
    contract.MultiObjectiveSamplerTestCase,
):
    @pytest.fixture
    def sampler(self):
        return OptunaSampler

    @contract.parametrize_suggest_method("x")
    def test_single_parameter_objective(self, sampler, suggest_method_x):
        """Optuna's version wants ten trials even of three options, where ours stops on purpose."""
        study = optuna.create_study(sampler=sampler())
        study.optimize(suggest_method_x, n_trials=10)
        has_three_options = hasattr(study.trials[0].distributions["x"], "choices")
        assert len({trial.value for trial in study.trials}) == (3 if has_three_options else 10)
        assert len(study.trials) == (3 if has_three_options else 10)

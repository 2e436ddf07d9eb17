import pytest

from simnas import InputError
from simnas.commands.limits import parse_limits


def test_limits_of_one_metric_are_joined():
    texts = ["params<=2e6", " top 1 >= -0.5 ", "params>=1000"]
    assert parse_limits(texts) == {"params": (1000, 2e6), "top 1": (-0.5, None)}


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (["params"], "in quotes"),
        (["params<2"], "<= or >="),
        (["<=2"], "must be a metric"),
        (["params<=2M"], "plain number"),
        (["params<=nan"], "plain number"),
        (["params<=2", "params<=3"], "two limits"),
        (["params<=2", "params>=3"], "no params is both"),
    ],
)
def test_a_bad_limit_is_refused(texts, cause):
    with pytest.raises(InputError, match=cause):
        parse_limits(texts)

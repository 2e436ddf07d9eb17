from dataclasses import fields

import pytest

from simnas.algorithms.catalogue import METHODS, for_budget, method
from simnas.algorithms.settings import NetworkSettings


@pytest.mark.parametrize("name", METHODS)
def test_every_setting_is_described_in_a_sentence(name):
    settings = fields(method(name).settings)
    assert [item.name for item in settings if not item.metadata["help"].endswith(".")] == []


def test_the_methods_with_a_predictor_are_those_with_a_network():
    for record in METHODS.values():
        assert record.has_predictor == isinstance(record.settings, NetworkSettings)


def test_only_subo_changes_for_a_budget_in_seconds_and_it_keeps_a_given_price():
    for name, record in METHODS.items():
        assert for_budget(name, record.settings, in_seconds=False) == record.settings
        changed = for_budget(name, record.settings, in_seconds=True) != record.settings
        assert changed == (name == "subo")
    priced = method("subo").settings.updated({"cost_weight": 0.7})
    assert for_budget("subo", priced, in_seconds=True) == priced

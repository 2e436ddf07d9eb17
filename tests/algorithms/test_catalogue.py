from dataclasses import asdict, fields

import pytest

from simnas import InputError, Predictor, Search
from simnas.algorithms.catalogue import METHODS, for_budget, method
from simnas.algorithms.settings import NetworkSettings, SuADESettings, SuALSSettings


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


def test_each_class_of_settings_has_its_own_values_of_table_4():
    suade, suals = SuADESettings(), SuALSSettings()
    assert (suade.delta, suade.k, suade.n_min) == (0.4, 1.4, 25)
    assert (suals.delta, suals.k, suals.n_min) == (0.6, 1.2, 20)


@pytest.mark.parametrize(
    ("name", "asked"),
    [
        ("suade-wa", {"encoder": "small"}),
        ("suals-gp", {"settings": {"encoder": "mine.npz"}}),
        ("suals-rg", {"settings": "paper", "encoder": "mine.npz"}),
        ("dngo", {"readout": "last"}),
        ("cate-ls", {"encoding": "paths", "encoder": "small"}),
    ],
)
def test_an_encoder_that_would_not_be_used_is_refused(name, asked):
    with pytest.raises(InputError, match='needs encoding="cate"'):
        Search("101", name, **asked)


@pytest.mark.parametrize(
    ("make", "name", "setting"),
    [
        (Search, "suade-rg", "k"),
        (Search, "suals-gp", "tolerance"),
        (Search, "suals-wa", "n_min"),
        (Search, "cate-rs", "neighbours"),
        (Search, "dngo", "darts_cells"),
        (Predictor, "rg", "k"),
        (Predictor, "wa", "start"),
    ],
)
def test_any_other_setting_without_effect_gets_a_warning(make, name, setting, caplog):
    make("101", name, **{setting: 3})
    (message,) = caplog.messages
    assert f"{setting} has no effect" in message


def test_settings_with_an_effect_and_those_of_an_earlier_search_pass_quietly(caplog):
    Search("101", "suade-wa", predictor="rg", n_min=3, encoding="cate", encoder="small")
    for name in METHODS:
        earlier = Search("101", name).settings
        assert Search("101", name, settings=asdict(earlier)).settings == earlier
    assert not caplog.messages

from dataclasses import asdict

import pytest

from simnas import InputError, Predictor, Search
from simnas.algorithms.catalogue import METHODS, for_budget, method
from simnas.algorithms.settings import SuADESettings, SuALSSettings
from simnas.suade import SuADE
from simnas.suals import SuALS


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("de", {"population": 3}, "population must be a whole number from 4 to inf, not 3"),
        ("de", {"population": 4.5}, "population must be a whole number"),
        ("de", {"scale": 2.5}, "scale must be a number from 0 to 2, not 2.5"),
        ("de", {"crossover": "high"}, "crossover must be a number from 0 to 1, not 'high'"),
        ("de", {"strategy": "rand/2"}, "unknown strategy 'rand/2'.*rand/1"),
        ("suals-wa", {"start": float("nan")}, "start must be a number"),
        ("suals-wa", {"ranks": "yes"}, "unknown ranks"),
        ("cate-dngo", {"encoder": 3}, "encoder must be a name or a path"),
    ],
)
def test_a_senseless_setting_is_refused_with_what_is_allowed(name, changes, message):
    with pytest.raises(InputError, match=message):
        Search("101", name, **changes)


def test_the_methods_with_a_predictor_are_those_with_a_network():
    for record in METHODS.values():
        assert record.has_predictor == (record.build in (SuADE, SuALS))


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

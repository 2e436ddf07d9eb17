from simnas.algorithms.criteria import Criteria
from simnas.algorithms.result import Result
from simnas.search.state.events import Add, Ask, Tell
from simnas.search.state.history import History


def test_events_add_up_to_trials():
    history = History("id", Criteria({"value": "minimize"}))
    for event in [
        Add("earlier", 4.0),
        Ask(0, "a"),
        Ask(1, "b"),
        Ask(2, "c"),
        Tell(2, 3.0, seconds=5.0),
        Tell(0, None),
    ]:
        assert history.allows(event)
        history.apply(event)
    assert [(trial.cell, trial.state) for trial in history.finished] == [
        ("a", "failed"),
        ("c", "complete"),
    ]
    assert (list(history.pending), history.next_number, history.best.cell) == ([1], 3, "c")
    assert history.criteria.result({"value": 3.0}, 5.0) == Result(-3.0, 5.0)
    assert history.result_of(history.finished[0]).failed


def test_a_trial_is_asked_for_once_and_then_told_once():
    history = History("id", Criteria({"value": "maximize"}))
    assert not history.allows(Tell(0, 1.0))
    history.apply(Ask(0, "a"))
    assert not history.allows(Ask(0, "b"))
    history.apply(Tell(0, 1.0))
    assert not history.allows(Tell(0, 2.0))

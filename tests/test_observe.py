"""Newer facts in a trained model, and its file, for every built-in model."""

from collections import Counter
from copy import copy
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from kinds import CITING

import ntkg
from ntkg.core.forecaster import BUILT_IN, Sizes, model_class
from ntkg.data.dataset import checksum
from ntkg.data.example import running_example
from ntkg.data.facts import CORE_COLUMNS

every_model = pytest.mark.parametrize("name", BUILT_IN)
seeded = settings(max_examples=15, derandomize=True, database=None, deadline=None)


def table(*rows):
    return pd.DataFrame(list(rows), columns=[*CORE_COLUMNS, "place"])


MONDAY = table(("Kenya", "Consult", "Zambia", "2024-03-11", "Lusaka"))
TUESDAY = table(
    ("Benin", "Consult", "Zambia", "2024-03-12", None),
    ("Kenya", "Aid", "Benin", "2024-03-12", "Accra"),
)


@cache
def trained(name):
    return ntkg.fit(running_example().to_frame(), name, epochs=1, progress=False)


def fitted(name):
    return copy(trained(name))  # `observe` replaces a model's parts and changes none


def chances(model, **question):
    question = {"subject": "Kenya", "predicate": "Consult"} | question
    return pd.Series(model.predict(**question).probabilities, model.data.facts.names.entities)


def reopened(model):
    with TemporaryDirectory() as folder:
        model.save(Path(folder) / "m.ntkg")
        return ntkg.load_model(Path(folder) / "m.ntkg")


@every_model
def test_forecasts_use_new_facts_and_old_weights(name):
    model, seed = fitted(name), torch.get_rng_state()
    assert model.observe(MONDAY) == 1 and torch.get_rng_state().equal(seed)
    evidence = model.predict(subject="Kenya", predicate="Consult").explain("Zambia").evidence
    cited = {fact.time for piece in evidence for fact in piece.facts}
    assert "2024-03-11" in cited if name in CITING else chances(model)["Zambia"] > 0
    now = model.forecaster.state_dict()
    for key, old in trained(name).forecaster.state_dict().items():
        assert now[key][tuple(map(slice, old.shape))].equal(old), key
    assert chances(reopened(model)).equals(chances(model))


@every_model
def test_what_is_observed_later_leaves_earlier_forecasts_alone(name):
    one, other = fitted(name), fitted(name)
    one.observe(MONDAY)
    other.observe(MONDAY.assign(subject="Zambia", object="Peru"))  # the same new names
    then, now = ({"time": time} for time in ("2024-03-11", "2024-03-12"))
    np.testing.assert_allclose(chances(one, **then), chances(other, **then), atol=1e-5)
    is_same = chances(one, **now)["Zambia"] == chances(other, **now)["Zambia"]
    assert is_same == (name == "hytransformer")  # which reads no history


@every_model
def test_one_go_or_two_gives_the_same_forecasts(name):
    once, twice = fitted(name), fitted(name)
    once.observe(pd.concat([MONDAY, TUESDAY]))
    twice.observe(MONDAY)
    (twice := reopened(twice)).observe(TUESDAY)
    for subject in ("Kenya", "Benin"):
        one, other = (chances(model, subject=subject).sort_index() for model in (once, twice))
        pd.testing.assert_series_equal(one, other, atol=1e-5)


@every_model
def test_new_predicates_and_roles_are_accepted_with_a_warning(name, caplog):
    model, newer = fitted(name), MONDAY.assign(predicate="Admire", mood="warm")
    model.observe(newer)
    assert "New predicates" in caplog.text and "Column 'mood' is left out" in caplog.text
    model.observe(newer.assign(time="2024-03-12"), roles=["place", "mood"])
    assert "New roles" in caplog.text
    assert model.data.facts.named(-1).aux == {"place": ["Lusaka"], "mood": ["warm"]}
    assert chances(reopened(model), predicate="Admire", aux={"mood": "warm"})["Zambia"] > 0


@every_model
def test_facts_from_before_the_first_are_history_too(name):
    model = fitted(name)
    model.observe(MONDAY.assign(time="2024-02-10"))
    forecast = reopened(model).predict(subject="Kenya", predicate="Consult", time="2024-02-12")
    cited = {fact.time for piece in forecast.explain("Zambia").evidence for fact in piece.facts}
    assert cited == ({"2024-02-10"} if name in CITING else set())
    assert "Zambia" in forecast.to_frame().entity.tolist()
    with pytest.raises(ntkg.InputError, match="within its training period"):
        ntkg.evaluate(model)


def test_observed_facts_are_evaluated_from_earlier_facts_only(caplog):
    model = fitted("recurrency")
    model.observe(MONDAY)
    ranks = ntkg.evaluate(reopened(model), direction="object").ranks
    assert ranks["time"].tolist() == ["2024-03-07", "2024-03-07", "2024-03-11"]
    assert ranks["rank"].iloc[-1] == 7.5  # behind three earlier answers, and tied with the rest
    assert "test: 1" in caplog.text and model.data.name.endswith("+ observed")


few = st.sampled_from(["Kenya", "Togo", "Benin"])
days = st.sampled_from(["2024-02-01", "2024-03-05", "2024-04-01"])
rows = st.just(("Kenya", "Aid", "Togo", "2024-03-05", None)) | st.tuples(
    few, st.just("Aid"), st.just("Togo"), days, st.none() | few
)


@seeded
@given(st.lists(st.lists(rows, max_size=6), min_size=1, max_size=3))
def test_a_row_is_held_as_often_as_any_one_table_gives_it(tables):
    def counted(facts):
        return Counter(str(facts.named(row)) for row in range(len(facts)))

    model = fitted("recurrency")
    expected = counted(model.data.facts)
    for given_rows in tables:
        model.observe(table(*given_rows))
        expected |= Counter(
            f"{day}  {subject} | Aid | Togo" + (f"  [place: {place}]" if place else "")
            for subject, _, _, day, place in given_rows
        )
    assert counted(model.data.facts) == expected


names = st.text("aN07é北 ,\"'\\\n$=", min_size=1, max_size=4).map(str.strip).filter(bool)
clocks = st.sampled_from(
    [
        int,
        lambda step: 10**12 * step - 7,
        lambda step: f"{1960 + step}-01-01",
        "2024-03-01T{:02}:30".format,
    ]
)
facts = st.tuples(names, names, names, st.integers(0, 23), st.lists(names, max_size=3))


@every_model
@seeded
@given(st.lists(facts, min_size=1, max_size=8), clocks)
def test_a_saved_model_opens_as_it_was(name, facts, clock):
    frame = table(*facts)
    data, kind = (
        ntkg.load(frame.assign(time=frame["time"].map(clock)), roles=["place"]),
        model_class(name),
    )
    torch.manual_seed(0)
    model = ntkg.Model(kind(Sizes.of(data.facts.names), kind.defaults), data, {"refit": False})
    opened, question = reopened(model), {"subject": facts[0][0], "predicate": facts[0][1]}
    assert (checksum(opened.data), repr(opened)) == (checksum(data), repr(model))
    assert opened.forecaster.settings == model.forecaster.settings
    assert opened.predict(**question, top=2).to_list() == model.predict(**question, top=2).to_list()


@seeded
@given(st.floats(0, 1, exclude_max=True))
def test_a_file_cut_anywhere_is_refused(share):
    with TemporaryDirectory() as folder:
        trained("recurrency").save(path := Path(folder) / "m.ntkg")
        path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
        with pytest.raises(ntkg.InputError, match="cut short"):
            ntkg.load_model(path)

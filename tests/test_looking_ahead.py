"""A forecast holds up past the end of the data, and says what it assumes and what it lacks."""

import json
import os
from functools import cache

import numpy as np
import pandas as pd
import pytest
from kinds import CITING, small

import ntkg
from ntkg.app.cli import main
from ntkg.core.forecaster import BUILT_IN
from ntkg.data.example import running_example

CUSTOMERS = [f"customer {n}" for n in range(150)]
DAYS = pd.date_range("2024-01-01", periods=20).strftime("%Y-%m-%d")
every_model = pytest.mark.parametrize("name", BUILT_IN)


@cache
def purchases():
    """Each customer buys a favourite daily, which changes with chance 0.2."""
    rng = np.random.default_rng(0)
    favourite, days = rng.integers(200, size=150), []
    for day in DAYS:
        favourite = np.where(rng.random(150) < 0.2, rng.integers(200, size=150), favourite)
        goods = [f"item {n}" for n in favourite]
        days.append(
            pd.DataFrame({"subject": CUSTOMERS, "predicate": "buys", "object": goods, "time": day})
        )
    return pd.concat(days, ignore_index=True)


@cache
def fitted(name):
    return ntkg.fit(purchases(), name, updates=60, progress=False, **small(name))


def best_answers(model, time):
    asked = pd.DataFrame({"subject": CUSTOMERS, "object": "", "predicate": "buys", "time": time})
    return model.predict_table(asked, top=1)


def favourites_named(model, time):
    return (best_answers(model, time).entity == purchases().object[-150:].to_numpy()).sum()


@every_model
def test_a_later_date_gets_the_answers_of_the_first_unknown_step(name):
    tomorrow, *later = (best_answers(fitted(name), t) for t in ("", "2024-01-27", "2025-06-01"))
    for answers in later:
        assert answers.entity.equals(tomorrow.entity)
        np.testing.assert_allclose(answers.probability, tomorrow.probability, rtol=1e-5)
    assert later[0].time[0] == "2024-01-27"
    if name in CITING and name not in ("lsgat", "popularity"):  # those that follow recent facts
        assert favourites_named(fitted(name), "2024-01-27") >= 135


@pytest.mark.parametrize("name", ["pathsum", "mtpath", "recurrency"])
@pytest.mark.parametrize("day", ["2024-01-21", "2024-01-25"])
def test_a_few_rows_of_a_new_day_spoil_no_forecast(name, day):
    few = purchases()[-150:-147].assign(time=day)
    few.iloc[0, 2] = "item 7"
    model = fitted(name).assuming(add=few)
    assert favourites_named(model, "") >= favourites_named(fitted(name), "") - 3
    why = model.predict(subject="customer 0").explain()
    assert why.entity == "item 7" and why.evidence[0].facts[0].time == day


@every_model
@pytest.mark.parametrize("horizon", [2, "all"])
def test_a_horizon_hides_the_facts_since(name, horizon):
    """The last day's ranks stay the same when the day before it is changed."""
    model, yesterday = fitted(name), purchases()[purchases().time == DAYS[-2]]
    other = model.assuming(add=yesterday.assign(object="item 7"), remove=yesterday)

    def last_ranks(model, horizon):
        ranks = ntkg.evaluate(model, direction="object", horizon=horizon).ranks
        return ranks[ranks.time == DAYS[-1]]["rank"].to_numpy()

    np.testing.assert_allclose(last_ranks(other, horizon), last_ranks(model, horizon), atol=1)
    assert np.abs(last_ranks(other, 1) - last_ranks(model, 1)).max() > 1


def test_a_longer_horizon_scores_what_the_world_allows():
    for horizon in (1, 3):
        metrics = ntkg.evaluate(fitted("recurrency"), direction="object", horizon=horizon)
        assert metrics.hits1 == pytest.approx(0.8**horizon, abs=0.07)
        assert metrics["horizon"] == horizon


@pytest.mark.skipif("NTKG_DATA" not in os.environ, reason="NTKG_DATA is not set")
def test_recurrency_lands_near_its_published_multi_step_figure():
    model = ntkg.fit("yago", "recurrency", progress=False)
    assert ntkg.evaluate(model, horizon="all").mrr == pytest.approx(0.817, abs=0.01)


def test_a_role_that_is_not_given_is_not_known():
    rng = np.random.default_rng(0)
    city = rng.integers(8, size=600)
    table = pd.DataFrame({"subject": "Ana", "predicate": "visits", "time": np.arange(600) // 6})
    table = table.assign(object=[f"city {n}" for n in city], via=city, mood=city * 0 + 9)
    model = ntkg.fit(ntkg.load(table, roles=["via", "mood"]), "recurrency", progress=False)

    def hits(given):
        return ntkg.evaluate(model, filter="raw", direction="object", given=given).hits1

    assert hits(None) == hits(["via"]) == 1 and hits([]) == hits(["mood"]) < 0.4
    by_role = ntkg.evaluate(model, direction="aux").to_frame()
    assert by_role.loc[["via", "mood"], "queries"].tolist() == [60, 60]


@every_model
def test_there_is_nothing_to_go_on_before_the_first_fact(name):
    for time in ("2023-06-01", DAYS[0]):
        forecast = fitted(name).predict(subject="customer 0", time=time)
        assert forecast.to_frame().empty and "nothing to go on" in str(forecast)


def test_a_walker_never_answers_with_its_own_entity():
    newcomer = {"subject": "Zoe", "predicate": "buys", "object": "a rarity", "time": DAYS[-1]}
    model = fitted("mtpath").assuming(add=pd.DataFrame([newcomer]))
    assert "nothing to go on" in str(model.predict(subject="Zoe", time=DAYS[-1]))
    for question in ({"object": "Zoe"}, {"subject": "a rarity"}, {"subject": "item 7"}):
        answers = model.predict(**question).to_frame().entity
        assert answers[:1].tolist() != list(question.values())


def test_every_form_of_a_forecast_says_what_it_assumes(tmp_path, capsys):
    model = ntkg.fit(running_example().to_frame(), "recurrency", progress=False)
    question = {"subject": "Kenya", "predicate": "Consult"}
    forecast = model.predict(**question)
    why = forecast.explain()
    model.save(tmp_path / "m.ntkg")
    main(
        ["predict", str(tmp_path / "m.ntkg"), "--subject=Kenya", "--predicate=Aid", "--no-explain"]
    )
    forms = [
        *(form for each in (forecast, why) for form in (str(each), each._repr_html_())),
        *(json.dumps(forecast.to_list(explain)) for explain in (True, False)),
        model.predict_table(pd.DataFrame([question])).to_csv(),
        " ".join(text.get_text() for text in why.plot().findobj(lambda a: hasattr(a, "get_text"))),
        capsys.readouterr().out,
    ]
    assert all("assuming that such a fact occurs" in " ".join(form.split()) for form in forms)

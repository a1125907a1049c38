"""Chances of events, as a user asks for them."""

import json
import os

import numpy as np
import pandas as pd
import pytest
import torch

import ntkg
from ntkg.app.cli import main
from ntkg.data.example import running_example
from ntkg.events.known_world import known_world

EVENT = ["subject", "predicate", "object"]


def chances(model, within, **asked):
    table = model.watch(within, top=None, **asked).to_frame()
    return table.set_index(EVENT)["probability"]


def fitted(data, **options):
    return ntkg.fit(data, "recurrency", progress=False, **options)


@pytest.fixture(scope="module")
def ports():
    return fitted("demo")


@pytest.fixture(scope="module")
def ports_file(ports, tmp_path_factory):
    path = tmp_path_factory.mktemp("events") / "ports.ntkg"
    ports.save(path)
    return str(path)


def test_in_a_world_with_known_rates_the_chances_are_the_true_ones():
    world = known_world(steps=1000, seed=1)
    model = fitted(world.data)
    possible = pd.MultiIndex.from_frame(world.events.to_frame(world.data.facts.names))
    for steps, tolerance in [(1, 0.015), (7, 0.045), (30, 0.07)]:
        stated = chances(model, steps)
        errors = stated[possible] - world.chances(steps)
        assert errors.abs().mean() < tolerance
        assert abs(errors.mean()) < tolerance / 2
        assert stated.drop(possible).mean() < 0.003


def test_a_longer_window_never_lowers_a_chance(ports):
    lengths = [1, 2, 3, 6, 7, 8, 30, 365, 10**6]
    for column in ("probability", "usual"):
        lists = [ports.watch(steps, top=None).to_frame().set_index(EVENT) for steps in lengths]
        table = pd.concat([each[column] for each in lists], axis=1).to_numpy()
        assert (np.diff(table) >= 0).all()
        assert (table[:, 0] > 0).all() and (table[:, 0] < table[:, 4]).all() and table.max() <= 1


def test_a_long_window_does_not_make_a_doubtful_event_certain():
    """Pairs meet once. Half of them go on to trade, now and then, and the others never do."""
    rng = np.random.default_rng(0)
    rows = []
    for pair in range(1200):
        met = pair // 3
        trades = met + 1 + np.flatnonzero(rng.random(399 - met) < 0.1 * (rng.random() < 0.5))
        rows.append((f"s{pair}", "meet", f"o{pair}", met))
        rows += [(f"s{pair}", "trade", f"o{pair}", day) for day in trades]
    model = fitted(pd.DataFrame(rows, columns=[*EVENT, "time"]))
    (chance,) = chances(model, 365, subject="s1199", predicate="trade", object="o1199")
    assert 0.4 < chance < 0.93  # the truth is a half, but the fit sees 90 steps at most


def test_the_usual_chance_of_a_new_event_grows_with_the_window(ports):
    event = {"subject": "Dubai", "predicate": "Pay", "object": "Venice"}
    day, week = (ports.watch(steps, **event).to_frame().iloc[0] for steps in (1, 7))
    assert day["new"] and week["usual"] > 2 * day["usual"]


def test_an_event_of_a_predicate_that_just_arrived_gets_a_chance_like_countings(ports):
    hug = pd.DataFrame([["Oslo", "Hug", "Riga", "2024-03-01"]], columns=[*EVENT, "time"])
    first = ports.assuming(add=hug).watch("3D", predicate="Hug").to_frame().iloc[0]
    assert first[EVENT].tolist() == ["Oslo", "Hug", "Riga"]
    assert first["usual"] / 4 < first["probability"] < 4 * first["usual"]


def test_an_event_has_the_same_chance_however_it_is_asked_for(ports, monkeypatch):
    monkeypatch.setattr("ntkg.events.answers.BUSIEST", 300)  # so that some queries aren't asked
    model = ntkg.Model(ports.forecaster, ports.data, ports.run)
    whole = chances(model, "7D")
    for event in whole.index[[0, 40, 900, 9000]]:
        for given in np.ndindex(2, 2, 2):
            asked = {part: name for part, name, on in zip(EVENT, event, given, strict=True) if on}
            assert chances(model, 7, **asked)[event] == pytest.approx(whole[event], rel=1e-4)
    new = chances(model, "1W", new=True)
    np.testing.assert_allclose(new, whole[new.index], rtol=1e-4)
    assert not new.index.isin(model.data.facts.to_frame().set_index(EVENT).index).any()


@pytest.mark.parametrize("start", ["2024-02-10", "2024-02-21", "2024-02-27"])  # one in each split
def test_nothing_at_or_after_a_windows_start_changes_its_list(ports, start):
    later = ports.data.facts.to_frame().query("time >= @start")
    noise = later.assign(object=np.roll(later["object"], 1), predicate="Visit").head(150)
    changed = ports.assuming(add=noise, remove=later)
    expected = ports.watch("3D", time=start, top=None).to_frame()
    pd.testing.assert_frame_equal(changed.watch("3D", time=start, top=None).to_frame(), expected)


def test_facts_that_are_added_count_at_once_and_can_be_taken_back(ports):
    event = {"subject": "Aden", "predicate": "Visit", "object": "Oslo"}
    invitation = pd.DataFrame([["Oslo", "Invite", "Aden", "2024-02-29"]], columns=[*EVENT, "time"])
    before = chances(ports, "3D", **event).item()
    invited = ports.assuming(add=invitation)
    assert chances(invited, "3D", **event).item() > max(0.2, 10 * before)
    assert chances(ports, "3D", **event).item() == before
    invited.forget(invitation)
    assert chances(invited, "3D", **event).item() == before


def brute_force_ap(ranked, truth):
    found, total = 0, 0.0
    for rank, event in enumerate(ranked, 1):
        if event in truth:
            found += 1
            total += found / rank
    return total / len(truth)


@pytest.mark.parametrize(("name", "column"), [("model", "probability"), ("counts", "usual")])
def test_the_backtests_scores_equal_a_brute_force_count(ports, name, column):
    facts = ports.data.facts.to_frame()
    scores, top = [], []
    for start, end in [("2024-02-24", "2024-02-26"), ("2024-02-27", "2024-02-29")]:
        truth = set(facts[facts["time"].between(start, end)].set_index(EVENT).index)
        old = set(facts[facts["time"] < start].set_index(EVENT).index)
        table = ports.watch("3D", time=start, top=None).to_frame()
        table = table.sort_values([column, *EVENT], ascending=[False, True, True, True])
        ranked = list(table.set_index(EVENT).index)
        new_ap = brute_force_ap([event for event in ranked if event not in old], truth - old)
        scores.append([brute_force_ap(ranked, truth), len(truth & set(ranked[:100])) / 100, new_ap])
        top += zip(table[column], [event in truth for event in ranked[:1000]], strict=False)
    bins = np.array(sorted(top, key=lambda pair: pair[0])).reshape(10, 200, 2).mean(axis=1)
    expected = [*np.mean(scores, axis=0), np.abs(bins[:, 0] - bins[:, 1]).mean()]

    result = ntkg.backtest(ports, within="3D").to_dict()
    assert (result["within"], result["windows"]) == (3, 2)
    assert list(result[name]) == ["ap", "precision100", "new_ap", "ece"]
    np.testing.assert_allclose(list(result[name].values()), expected, rtol=1e-9)


def test_a_model_that_knows_more_gives_a_better_list():
    """Each subject turns to the next object in a cycle, which no count can see."""
    rows = [(f"s{s}", "p", f"o{(7 * s + day) % 20}", day) for s in range(9) for day in range(80)]
    table = pd.DataFrame(rows, columns=[*EVENT, "time"])
    plain = fitted(table)
    facts = plain.data.facts

    class Oracle(ntkg.Forecaster):
        def log_probs(self, queries, history):
            scores = torch.full((len(queries), self.sizes.entities), -torch.inf)
            for row in range(len(queries)):
                ends = [facts.subject, facts.object][:: 1 - 2 * queries.relation[row]]
                true = (facts.time == queries.time[row]) & (ends[0] == queries.entity[row])
                scores[row, ends[1][true]] = 0
            return scores

    oracle = Oracle(plain.forecaster.sizes, ntkg.Settings())
    assert ntkg.backtest(ntkg.Model(oracle, plain.data, plain.run)).to_dict()["model"]["ap"] > 0.95
    listed = plain.watch(top=None).to_frame()  # and two kinds of entity keep their places
    assert set(listed["subject"].str[0]) == {"s"} and set(listed["object"].str[0]) == {"o"}


@pytest.mark.parametrize("name", ["pathsum", "mtpath", "lsgat"])
def test_every_model_file_of_format_1_can_watch(name):
    model = ntkg.load_model(os.path.join(os.path.dirname(__file__), "format1", f"{name}.ntkg"))
    events = model.watch(3, top=3)
    assert model.watch(3, top=None).to_frame().query("subject == object").empty
    assert events.to_frame()["probability"].between(0.1, 0.9).all()  # a dozen facts prove little
    assert events.explain(0).entity == events.to_frame()["object"][0]


def test_a_refitted_model_watches_but_has_nothing_to_backtest_on():
    model = fitted(running_example().to_frame(), refit=True)
    assert model.watch("7D").to_frame().loc[0, EVENT[:2]].tolist() == ["Kenya", "Consult"]
    with pytest.raises(ntkg.InputError, match="refitted"):
        ntkg.backtest(model)


def test_an_event_that_is_given_whole_always_gets_an_answer(ports):
    for subject in ("Aden", "coffee"):  # a port, and a cargo that has never been a subject
        for new in (False, True):
            (chance,) = chances(ports, 1, subject=subject, predicate="Pay", object="salt", new=new)
            assert 0 < chance < 0.001


def test_the_commands_print_what_the_calls_give(ports, ports_file, capsys, tmp_path):
    out = tmp_path / "list.csv"
    assert main(["watch", ports_file, "--within=2D", "--top=3", "--json", f"--out={out}"]) == 0
    printed = json.loads(capsys.readouterr().out)
    expected = ports.watch(2, top=3).to_frame()
    pd.testing.assert_frame_equal(
        pd.DataFrame(printed)[expected.columns], expected, check_dtype=False
    )
    pd.testing.assert_frame_equal(pd.read_csv(out), expected, check_dtype=False)
    assert all(event["evidence"][0]["facts"] for event in printed)

    assert main(["backtest", ports_file, "--within=6", f"--plot={tmp_path / 'a.png'}"]) == 0
    assert capsys.readouterr().out.splitlines()[-1] == ntkg.backtest(ports, 6).summary
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("watch --within 36h", "not a whole number of steps"),
        ("watch --within 0", "positive whole number"),
        ("watch --subject Acra", "Did you mean 'Accra'"),
        ("watch --predicate Vist", "Did you mean 'Visit'"),
        ("watch --top 0", "at least 1"),
        ("watch --time 2023-01-01", "no facts before 2023-01-01"),
        ("watch --time 2024-01-02", "two time steps or more"),
        ("backtest --within 7D", "holds no window of 7"),
        ("report --out report.pdf", "must end in .html"),
    ],
)
def test_a_mistake_gets_a_clear_error(ports_file, capsys, arguments, cause):
    assert main([*arguments.split(), ports_file]) == 2
    printed = capsys.readouterr()
    assert cause in printed.err and len(printed.err.splitlines()) <= 2 and not printed.out


@pytest.mark.skipif("NTKG_DATA" not in os.environ, reason="needs NTKG_DATA")
def test_an_absurd_event_between_real_actors_is_unlikely():
    model = fitted("icews14-n")
    merkel = {"subject": "Angela Merkel", "object": "Citizen (Germany)"}
    assert chances(model, "7D", predicate="Assault", **merkel).item() < 0.01
    assert chances(model, "7D", subject="China", predicate="Consult", object="Japan").item() > 0.1

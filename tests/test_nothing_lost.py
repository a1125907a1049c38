"""Facts and answers are never dropped, doubled or misdated in silence."""

import json
import os
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ntkg
from ntkg.app.cli import main
from ntkg.core.storage import read_tensors
from ntkg.data.dataset import checksum
from ntkg.data.facts import CORE_COLUMNS

NTKG = [sys.executable, "-m", "ntkg"]


def table(*rows):
    return pd.DataFrame(list(rows), columns=list(CORE_COLUMNS))


def visits(times, who="Ana", where="Oslo"):
    return table(*((who, "visits", where, str(time)) for time in times))


def fitted(facts, **reading):
    return ntkg.fit(ntkg.load(facts, **reading), "recurrency", progress=False)


def cited_times(model, **question):
    evidence = model.predict(subject="Ana", **question).explain().evidence
    return [fact.time for piece in evidence for fact in piece.facts]


MARCH = visits(pd.date_range("2024-03-01", periods=12).date)


@pytest.mark.parametrize(
    "times",
    [
        ["1900-01-01", *pd.date_range("2024-03-01", periods=12).date],
        ["0001-01-01", *pd.date_range("2024-03-01", periods=12).date],
        pd.date_range(end="2024-03-12", periods=30 * 366).date,
    ],
)
def test_the_step_stays_a_day_however_long_the_data_runs(times):
    model = fitted(visits(times), valid_from="2024-03-09", test_from="2024-03-11")
    assert model.data.info()["step"] == "1D" and cited_times(model) == ["2024-03-12"]
    assert model.observe(visits(["2024-03-13"])) == 1


def test_evidence_cites_the_time_as_given_whatever_the_step(tmp_path):
    fitted(visits(pd.date_range("2024-01-01 09:30", periods=40)), step="1W").save(tmp_path / "m")
    model = ntkg.load_model(tmp_path / "m")
    assert cited_times(model) == ["2024-02-09T09:30:00"]
    assert model.observe(visits(["2024-02-09 09:30", "2024-02-10 09:30"])) == 1


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/Los_Angeles", "Europe/Paris"])
def test_a_day_is_the_day_in_the_data_s_own_zone(zone):
    hours = pd.date_range("2024-03-05", "2024-04-05 23:00", freq="h", tz=zone)  # clocks change
    model = fitted(visits(hours))
    facts = model.data.facts
    assert [facts.clock.label(step) for step in facts.time] == list(hours.strftime("%Y-%m-%d"))
    assert model.observe(visits(hours.tz_convert("UTC"))) == 0


def test_equal_events_at_other_hours_are_other_facts():
    model = fitted(MARCH)
    hours = ["09:00:00", "17:00:00", "17:00:00.25", "09:00:00"]
    assert [model.observe(visits([f"2024-03-13 {hour}"])) for hour in hours] == [1, 1, 1, 0]
    assert model.forget(visits(["2024-03-13 17:00"])) == 1
    assert model.data.facts.to_frame().time[-2:].str[11:].tolist() == [hours[0], "17:00:00.250000"]


@pytest.mark.parametrize("unit", ["min", "s", "ms"])
def test_a_table_saved_again_with_coarser_times_adds_nothing(unit):
    times = pd.Series(pd.date_range("2024-03-01 09:00:07.123789", periods=40, freq="431min"))
    coarser = times.dt.round(unit) if unit == "ms" else times.dt.floor(unit)
    assert fitted(visits(times)).observe(visits(coarser)) == 0
    assert fitted(visits(coarser)).observe(visits(times)) == 0


def test_unix_times_are_dates_for_a_dated_model():
    assert fitted(MARCH).observe(visits([1710201600000, 1710288000000])) == 1  # 12 and 13 March


def test_a_table_without_a_role_s_column_holds_the_same_facts():
    model = fitted(MARCH.assign(by=["rail", "air", "sea"] * 4))
    assert model.observe(MARCH) == 0 and model.forget(MARCH[:2]) == 2


def test_a_format_1_model_still_knows_the_rows_that_it_holds():
    model = ntkg.load_model(Path(__file__).parent / "format1" / "recurrency.ntkg")
    rows = model.data.facts.to_frame()
    assert model.observe(rows.assign(time=rows.time + " 14:00")) == 0


def test_later_dates_are_read_in_the_data_s_spelling():
    model = fitted(visits(pd.date_range("2024-03-05", periods=12).strftime("%d/%m/%Y")))
    model.observe(visits(["01/04/2024"]))
    model.observe(visits(["2024-04-02"]))
    assert model.data.facts.to_frame().time[-2:].tolist() == ["2024-04-01", "2024-04-02"]


@pytest.mark.parametrize("slip", ["2042-03-13", "2025-03-13", "9999-12-31"])
def test_a_row_far_past_the_rest_is_refused_until_it_is_settled(slip):
    newer = visits(["2024-03-13", slip])
    with pytest.raises(ntkg.InputError, match=rf"(?s)row 14 \({slip}\).*--until"):
        fitted(pd.concat([MARCH, newer]))
    assert fitted(pd.concat([MARCH, newer]), until="2024-12-31").data.info()["facts"] == 13

    model = fitted(MARCH)
    with pytest.raises(ntkg.InputError, match=rf"row 2 \({slip}\)"):
        model.observe(newer)
    assert model.observe(newer, until="2024-03-13") == 1
    assert model.observe(newer, until=slip) == 1 and model.data.info()["last"] == slip
    assert model.forget(newer[1:]) == 1
    assert model.predict(subject="Ana").question.time == "2024-03-14"


def test_forgetting_what_was_observed_restores_the_model(tmp_path):
    model = fitted(MARCH)
    model.save(path := tmp_path / "m.ntkg")
    visits(["2024-03-13"], "Bo", "Rome").to_csv(wrong := tmp_path / "wrong.csv", index=False)
    for command in ("observe", "forget"):
        assert main([command, str(path), str(wrong)]) == 0
    assert checksum(ntkg.load_model(path).data) == checksum(model.data)


def test_assuming_leaves_the_model_as_it_is():
    model = fitted(MARCH)
    before = model.predict(subject="Ana").to_list()
    other = model.assuming(add=visits(["2024-03-12"], where="Rome"), remove=MARCH[1:])
    assert other.predict(subject="Ana").to_frame().entity[0] == "Rome"
    assert model.predict(subject="Ana").to_list() == before and len(model.data.facts) == 12


def test_threads_that_observe_at_once_lose_nothing():
    model = fitted(MARCH)
    with ThreadPoolExecutor(8) as pool:
        added = pool.map(lambda n: model.observe(visits(["2024-03-13"], f"guest {n}")), range(16))
    assert sum(added) == 16 and model.data.info()["facts"] == 12 + 16


def test_commands_that_observe_at_once_lose_nothing(tmp_path):
    fitted(MARCH).save(tmp_path / "m.ntkg")
    for n in range(3):
        visits(["2024-03-13"], f"guest {n}").to_csv(tmp_path / f"{n}.csv", index=False)
    commands = [[*NTKG, "observe", "m.ntkg", f"{n}.csv"] for n in range(3)]
    processes = [subprocess.Popen(command, cwd=tmp_path) for command in commands]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert ntkg.load_model(tmp_path / "m.ntkg").data.info()["facts"] == 15


def test_the_header_of_a_model_file_does_not_grow_with_its_names(tmp_path):
    names = [f"Общество с ограниченной ответственностью {n}" for n in range(3000)]
    model = fitted(table(*((name, "pays", names[0], n // 100) for n, name in enumerate(names))))
    model.save(tmp_path / "m.ntkg")
    header = read_tensors(tmp_path / "m.ntkg", "model")[1]
    assert header["format"] == 2 and len(json.dumps(header)) < 3000
    assert list(ntkg.load_model(tmp_path / "m.ntkg").data.facts.names.entities) == sorted(names)


@pytest.fixture
def questions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fitted(visits(MARCH.time, where="Łódź")).save("m.ntkg")
    Path("q.csv").write_text("subject,predicate,object\n" + "Ana,visits,\nAnna,visits,\n" * 500)
    return ["predict", "m.ntkg", "--queries", "q.csv"]


def test_an_unknown_name_costs_no_other_question_its_answers(questions, capsys, caplog):
    assert main([*questions, "--json"]) == 0
    known, unknown, *rest = json.loads(capsys.readouterr().out)
    assert (known["entity"], known["rank"], known["problem"]) == ("Łódź", 1, "")
    assert (unknown["query"], unknown["rank"], unknown["probability"]) == (2, None, None)
    assert "Unknown entity 'Anna'" in unknown["problem"] and "500 of 1000" in caplog.text
    assert main([*questions, "--out", "answers.xlsx"]) == 0
    assert np.isnan(pd.read_excel("answers.xlsx").probability).sum() == 500


def test_output_that_is_cut_short_is_an_error(questions):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    main(questions)  # so that no compiled code is left to write
    with open("answers.csv", "wb") as out:
        options = {"stdout": out, "stderr": subprocess.PIPE, "preexec_fn": limit_files}
        done = subprocess.run(
            NTKG + questions, env=os.environ | {"PYTHONUNBUFFERED": "1"}, **options
        )
    assert done.returncode == 2 and done.stderr.splitlines()[-1].startswith(b"Error: ")


def test_a_name_that_the_output_s_encoding_lacks_is_escaped(questions):
    command = [*NTKG, "predict", "m.ntkg", "--subject", "Ana"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "\\u0141ód\\u017a" in printed.decode("cp1252")

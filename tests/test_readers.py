"""A user's table: the same facts however it was saved, or an error that names the cause."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from ntkg.app.load import load, load_newer
from ntkg.data.dataset import checksum
from ntkg.data.facts import joined
from ntkg.errors import InputError
from ntkg.readers.columns import Layout
from ntkg.readers.options import LIMITS
from ntkg.readers.tables import read_table

MESSY = Path(__file__).parent / "messy"
HEADER = "subject,predicate,object,time,place\n"


@pytest.fixture(scope="module")
def clean():
    return load(MESSY / "clean.csv")


@pytest.fixture
def frame():
    return pd.read_csv(MESSY / "clean.csv", dtype=str, keep_default_na=False)


def refusal(source, **options):
    with pytest.raises(InputError) as caught:
        load(source, **options)
    assert str(caught.value).count("\n") <= 1
    return str(caught.value)


def written(folder, content, name="facts.csv"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def test_clean_table(clean):
    info = clean.info()
    assert (info["facts"], info["entities"], info["predicates"]) == (36, 10, 2)
    assert (info["roles"], info["first"], info["last"]) == (["place"], "2024-03-01", "2024-03-28")
    assert {"NA", "null", "007", "7", "Lomé"} <= set(clean.facts.names.entities)
    steps = sorted(set(clean.facts.time))
    assert steps[steps.index(12) + 1] == 19
    assert clean.preset is None


@pytest.mark.parametrize("name", ["spreadsheet.csv", "unsorted.tsv"])
def test_messy_table_equals_the_clean_one(name, clean):
    assert checksum(load(MESSY / name)) == checksum(clean)


def test_ambiguous_dates_need_a_format():
    path = MESSY / "ambiguous-dates.csv"
    assert "day and month can't be told apart" in refusal(path)
    assert "--date-format" in refusal(path)
    assert load(path, date_format="%d/%m/%Y").info()["first"] == "2024-03-01"
    assert load(path, date_format="%m/%d/%Y").info()["first"] == "2024-01-03"


def test_missing_object_is_located():
    assert "line 12, column 'object'" in refusal(MESSY / "missing-object.csv")


def test_one_day_has_nothing_to_validate_on():
    assert load(MESSY / "one-day.csv").info()["splits"] == {"train": 6, "valid": 0, "test": 0}


def dated(frame):
    return frame.assign(time=pd.to_datetime(frame["time"]))


SAVERS = {
    "index.csv": lambda frame, path: frame.to_csv(path),
    "twice.csv": lambda frame, path: frame.reset_index(names="Unnamed: 0").to_csv(path),
    "quoted.csv": lambda frame, path: frame.to_csv(path, index=False, quoting=1),
    "mac.csv": lambda frame, path: frame.to_csv(path, index=False, lineterminator="\r"),
    "pipes.txt": lambda frame, path: (" " + frame + " ").to_csv(path, index=False, sep="|"),
    "capitals.csv": lambda frame, path: frame.rename(columns=str.upper).to_csv(path, index=False),
    "ids.csv": lambda frame, path: frame.to_csv(path, index_label="id"),
    "joined.csv": lambda frame, path: [
        part.to_csv(path, index=False, mode="a") for part in (frame[:9], frame[9:])
    ],
    "hours.csv": lambda frame, path: (
        frame.rename(columns={"time": "date"}).assign(time="9:30").to_csv(path, index=False)
    ),
    "typed.xlsx": lambda frame, path: dated(frame).to_excel(path, startrow=3, startcol=1),
    "typed.parquet": lambda frame, path: dated(frame).set_index("time").to_parquet(path),
    "categories.parquet": lambda frame, path: frame.astype("category").to_parquet(path),
    "lines.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "array.json": lambda frame, path: frame.to_json(path, orient="records", indent=1),
}


@pytest.mark.parametrize("name", SAVERS)
def test_saving_another_way_gives_the_same_facts(name, frame, clean, tmp_path):
    SAVERS[name](frame, tmp_path / name)
    assert checksum(load(tmp_path / name)) == checksum(clean)


def test_dataframes_of_any_type_give_the_same_facts(frame, clean):
    before, days = frame.copy(), dated(frame)["time"]
    for time in (days, days.dt.date, days.dt.to_period("D"), days.dt.tz_localize("Asia/Tokyo")):
        assert checksum(load(frame.assign(time=time))) == checksum(clean)
    assert checksum(load(frame.replace("", None).set_axis([0] * 36))) == checksum(clean)
    assert checksum(load(frame)) == checksum(clean)
    assert frame.equals(before)


def test_numbers_are_one_name_whatever_their_column_type():
    columns = {"subject": [1, 2], "predicate": "p", "object": [2, 1], "time": [1.0, 2.0]}
    data = load(pd.DataFrame(columns | {"via": [1.0, None]}))
    assert list(data.facts.names.entities) == ["1", "2"]


def test_zones_are_put_in_true_order(frame):
    times = ["2024-03-01T23:30-05:00", "2024-03-02T06:00+09:00"]
    data = load(frame[:2].assign(time=times), step="1h")
    assert data.facts.named(0).subject == frame["subject"][1]
    assert data.facts.to_frame()["time"].tolist() == [
        "2024-03-02T06:00:00+09:00",
        "2024-03-01T23:30:00-05:00",
    ]


def test_one_far_time_leaves_the_step_alone(frame):
    far = frame[:5].assign(time=[0, 1, 2, 3, 1_700_000_000])
    assert load(far).facts.time.tolist() == [0, 1, 2, 3, 1_700_000_000]


def test_an_id_column_is_a_role_only_on_request(frame):
    frame["note"] = [f"story {number}" for number in range(36)]
    assert load(frame).info()["roles"] == ["place"]
    assert "'note' is left out" in repr(load(frame))
    assert load(frame, roles=["place", "note"]).info()["roles"] == ["note", "place"]


def test_names_that_look_alike_stay_apart_with_a_warning(frame, caplog):
    load(frame)
    assert caplog.text == ""
    frame.loc[0, "predicate"] = "accuse"
    assert load(frame).info()["predicates"] == 3
    assert "'Accuse' and 'accuse' look alike" in caplog.text


def test_a_quote_in_a_tab_separated_name_is_kept(tmp_path):
    text = 'head\trelation\ttail\ttime\n"Red" Sea\tp\tb\t1\n"open\tp\tb\t2\nc"\tp\tb\t3\n'
    assert read_table(written(tmp_path, text), Layout()).core["subject"].tolist() == [
        '"Red" Sea',
        '"open',
        'c"',
    ]


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "facts.csv", "the file is empty"),
        (HEADER, "facts.csv", "no facts"),
        ("a,p,b,1\n", "facts.csv", "--no-header"),
        ("who,what,whom,when\na,to,b,1\n", "facts.csv", "no column is called 'subject'"),
        ("subject,predicate,time\na,p,1\n", "facts.csv", "no column is called 'object'"),
        (HEADER + "a,p,b,1,Paris, France\n", "facts.csv", "line 2: more cells"),
        (HEADER + "a,p,b,1,x\na,p,b,1,x,y,z\n", "facts.csv", "line 3: more cells"),
        (HEADER + "a,p,b,1,x,y,z\n", "facts.csv", "line 2: more cells"),
        (HEADER + 'a,p,b,1,"x\na,p,b,2,y\na,p,"b",3,z\n', "facts.csv", "line 2: a cell starts"),
        (HEADER + '\na,p,b,1,"x\ny"\na,p\n', "facts.csv", "line 5, column 'object'"),
        (HEADER + "a,p,b,2024-03-01\na,p,b,17\n", "facts.csv", "line 3, column 'time'"),
        (HEADER + "a,p,b,1\na,p,b,2\na,p,b,2.5\n", "facts.csv", "line 4, column 'time'"),
        (HEADER + f"a,p,b,{2**64}\n", "facts.csv", "too large"),
        (HEADER[:-1] + ",\na,p,b,1,x,y\n", "facts.csv", "line 2, column 6"),
        ((HEADER + "é,p,b,1\n").encode("latin-1"), "facts.csv", "not UTF-8"),
        (HEADER.encode("utf-16-le"), "facts.csv", "not UTF-8"),
        (HEADER, "facts.xlsx", "not a readable .xlsx file"),
        (HEADER, "facts.parquet", "not a readable .parquet file"),
        (HEADER, "facts.pkl", "not read"),
        ('{"s": "a"}\n{"s": ', "facts.jsonl", "line 2: not JSON"),
        ('{"s": ["a", "c"], "p": "p", "o": "b", "t": 1}', "facts.jsonl", "a fact has one subject"),
        ('{"s": "a", "p": "p", "o": "b", "t": 1, "x": {}}', "facts.jsonl", "line 1, column 'x'"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(content, name, cause, tmp_path):
    message = refusal(written(tmp_path, content, name))
    assert message.startswith(name)
    assert cause in message


def test_a_workbook_needs_one_sheet_of_facts(frame, clean, tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Meetings"]}).to_excel(book, sheet_name="Notes")
        frame.to_excel(book, sheet_name="March", index=False)
    assert checksum(load(path)) == checksum(clean)
    with pd.ExcelWriter(path, mode="a") as book:
        frame.to_excel(book, sheet_name="April", index=False)
    assert "['April', 'March']" in refusal(path)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"columns": {"subjct": "subject"}}, "Did you mean 'subject'"),
        ({"columns": {"subject": "place", "object": "place"}}, "same column twice"),
        ({"roles": ["plaec"]}, "Did you mean 'place'"),
        ({"missing": "NA"}, "line 4, column 'subject'"),
        ({"step": 3}, "needs a unit"),
        ({"date_format": "%d/%m/%Y"}, "line 2, column 'time'"),
        ({"date_format": "dd/mm/yyyy"}, "is not a date's format"),
        ({"core_roles": ["a", "b"]}, "--core-roles doesn't apply"),
        ({"valid_from": 7}, "--valid-from: '7' doesn't fit"),
        ({"valid_from": "2020-01-01"}, "train split empty"),
        ({"valid_from": "2024-03-20", "test_from": "2024-03-05"}, "can't start before"),
    ],
)
def test_a_bad_option_is_refused_with_its_cause(options, cause):
    assert cause in refusal(MESSY / "clean.csv", **options)


@pytest.mark.parametrize(
    ("what", "count"), [("facts", 36), ("entities", 10), ("pairs in a fact", 1)]
)
def test_limits(what, count, monkeypatch):
    monkeypatch.setitem(LIMITS, what, count)
    assert len(load(MESSY / "clean.csv").facts) == 36
    monkeypatch.setitem(LIMITS, what, count - 1)
    assert f"{count} {what} are over the limit" in refusal(MESSY / "clean.csv")


def test_sources_that_are_not_there(tmp_path):
    assert "no file or folder" in refusal(tmp_path / "absent.csv")
    assert "Did you mean 'icews14-n'" in refusal("icews14n")
    assert "neither train.txt nor train_data.json" in refusal(tmp_path)
    assert "a name, a path or a DataFrame" in refusal([1, 2])


def test_a_folder_keeps_its_split(tmp_path):
    for name, times in {"train": [0, 24], "valid": [48], "test": [72, 120]}.items():
        written(tmp_path, "".join(f"0 0 1 {time}\n" for time in times), f"{name}.txt")
    data = load(tmp_path)
    assert data.facts.time.tolist() == [0, 1, 2, 3, 5]
    assert (data.valid_from, data.test_from, data.preset) == (2, 3, None)
    assert load(tmp_path, test_from=120).info()["splits"] == {"train": 2, "valid": 2, "test": 1}
    assert "overlaps the next" in refusal(tmp_path, step=48)
    assert load(tmp_path, until=72).info()["splits"] == {"train": 2, "valid": 1, "test": 1}
    assert "--roles doesn't apply to a folder" in refusal(tmp_path, roles=["place"])


def test_newer_facts_complete_the_older_ones(frame, clean):
    older = load(frame[:33])
    newer = load_newer(frame[33:].assign(id=[1, 2, 3]), older)
    assert joined(older.facts, newer.facts).to_frame().equals(clean.facts.to_frame())
    assert "'id' is left out" in newer.notes[0]


def test_a_known_role_is_not_taken_for_an_absent_core_column(tmp_path):
    path = written(tmp_path, "subject;predicate;Target\na;p;b\n")
    table = read_table(path, Layout(known=["target"], optional=True))
    assert table.columns == {"subject": "subject", "predicate": "predicate"}
    assert [cells.name for cells in table.others] == ["Target"]


def test_reading_imports_no_heavy_library():
    code = "import sys, ntkg.app.load; print({'torch', 'pooch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"

"""Tables as other people lay them out: the right facts, or a question."""

import csv
import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ntkg.app.load import load, load_newer
from ntkg.app.query_tables import read_questions
from ntkg.app.table_files import csv_text, write_table
from ntkg.data.dataset import checksum
from ntkg.data.example import running_example
from ntkg.data.new_facts import new_facts
from ntkg.errors import InputError
from ntkg.readers.options import LIMITS

MESSY = Path(__file__).parent / "messy"
FOLDERS = Path(__file__).parent / "messy_folders"
TEN = {"facts": 10, "entities": 4, "roles": [], "first": "2021-03-13", "last": "2021-03-22"}
DAYS = ["2024-03-01", "2024-03-01", "2024-03-02", "2024-03-04"]
HOURS = ["2024-03-01T09:00:00", "2024-03-01T17:00:00", "2024-03-02T08:00:00", "2024-03-04T13:00:00"]


def refusal(source, **options):
    with pytest.raises(InputError) as caught:
        load(source, **options)
    assert str(caught.value).count("\n") <= 1
    return str(caught.value)


def four(**columns):
    return pd.DataFrame({"subject": list("abcd"), "predicate": "p", "object": "z"} | columns)


def added(held, source, **options):
    return len(new_facts(held.facts, load_newer(source, held, **options).facts))


@pytest.mark.parametrize(
    ("name", "options", "expected", "said"),
    [
        ("publisher.tsv", {}, {"facts": 10}, "subject=Actor Name"),
        ("publisher.tsv", {"columns": {"object": "Recipient Name"}}, TEN, "subject=Actor Name"),
        ("year-beside-date.csv", {}, {"first": "2019-01-17", "last": "2022-01-17"}, "'year' is"),
        ("year-month-day.csv", {}, TEN, "time=year + month + day"),
        ("users-and-items.csv", {}, {"entities": 7}, "user 0, item 0"),
        ("users-and-items.csv", {"bipartite": False}, {"entities": 4}, "subject=user_id"),
        ("float-ids.csv", {}, TEN, ""),
        ("no-header.tsv", {"no_header": True}, TEN, "subject=1, predicate=2, object=3, time=4"),
        ("no-header-spaces.txt", {"no_header": True}, {"facts": 10, "predicates": 1}, "object=2"),
        ("no-predicate.csv", {}, {"facts": 10, "predicates": 1}, "No column is the predicate"),
        ("wide-rows.csv", {}, {"facts": 10, "entities": 4}, "unnamed"),
        ("empty-objects.csv", {"skip_incomplete": True}, {"facts": 7}, "3 incomplete"),
        ("tag-row.csv", {}, TEN, ""),
        ("touching-splits", {}, {"splits": {"train": 3, "valid": 3, "test": 3}}, "later one"),
        ("names-in-folder", {}, TEN | {"splits": {"train": 6, "valid": 2, "test": 2}}, ""),
        ("names-in-folder", {"until": "2021-03-21"}, {"facts": 9}, "valid 2"),
        ("names-in-folder", {"until": "2021-03-17"}, {"facts": 5}, "test 1"),
        ("unix-fractional.csv", {}, {"facts": 10}, ""),
        ("unix-fractional.csv", {"step": "1D"}, {"first": "2020-09-13"}, ""),
        ("unix-fractional.csv", {"date_format": "%s"}, {"first": "2020-09-13"}, ""),
        ("stray-date.csv", {}, {"step": "1D"}, "line 2 (1921-03-01)"),
        ("tokyo.csv", {}, {"first": "2024-03-01", "last": "2024-03-06"}, ""),
        ("two-digit-years.csv", {}, {"first": "1960-03-25", "last": "1978-03-25"}, ""),
    ],
)
def test_a_messy_file_gives_its_facts_and_adds_none_again(name, options, expected, said):
    path = (MESSY if "." in name else FOLDERS) / name
    data = load(path, **options)
    assert data.info().items() >= expected.items()
    assert said in repr(data)
    assert json.loads(json.dumps(data.reading)) == data.reading
    assert added(data, path, until=options.get("until")) == 0
    assert added(data, data.facts.to_frame()) == added(data, data) == 0


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("no-header.tsv", {}, "--no-header"),
        ("no-header-spaces.txt", {}, "--no-header"),
        (
            "no-header-spaces.txt",
            {"columns": {"subject": 1, "object": 2, "time": 3}},
            "--no-header",
        ),
        (
            "no-header.tsv",
            {"columns": {"subject": "Arlo", "object": "Bexa", "time": "2021-03-13"}},
            "--no-header",
        ),
        (
            "empty-objects.csv",
            {},
            "3 row(s) lack a core part: mend them, or give --skip-incomplete",
        ),
    ],
)
def test_a_messy_file_is_refused_with_the_remedy(name, options, cause):
    assert cause in refusal(MESSY / name, **options)


def test_a_loose_heading_is_not_the_subject_unasked():
    table = four(time=1).rename(columns={"subject": "Who", "object": "Whom"}).assign(Source="news")
    assert "'Source' or 'Who'" in refusal(table, columns={"object": "Whom"})


def test_another_column_could_be_the_predicate():
    table = four(time=1).rename(columns={"predicate": "sort"}).assign(weight=0.5)
    assert "column 'sort'.\n" in refusal(table)
    assert load(table, columns={"predicate": "none"}).info()["predicates"] == 1
    assert load(table, roles=["sort"]).info()["roles"] == ["sort"]


@pytest.mark.parametrize(
    "columns",
    [
        {"date": DAYS, "time": ["9:00", "17:00", "8:00", "13:00"]},
        {"Day": DAYS, "Time": ["9 AM", "5:00 pm", "8am", "1 p.m."]},
        {"order_date": DAYS, "order_time": ["09:00:00", "17:00:00", "08:00:00", "13:00:00"]},
        {"Event Date": pd.to_datetime(DAYS), "time": [900, 1700, 800, 1300]},
        {"timestamp": ["9:00", "17:00", "8:00", "13:00"], "created": DAYS},
        {"time": [9, 17, 8, 13], "date": DAYS},
        {"date": [20240301, 20240301, 20240302, 20240304], "hour": [9, 17, 8, 13]},
        {"date": ["1 Mar 2024"] * 2 + ["2 Mar 2024", "4 Mar 2024"], "hour": [9.0, 17, 8, 13]},
        {"iyear": 2024, "imonth": 3, "iday": [1, 1, 2, 4], "hour": [9, 17, 8, 13], "minute": 0},
        {"Day": [1, 1, 2, 4], "Month": "March", "Year": 2024, "Time": [900, 1700, 800, 1300]},
        {"year": 2024, "created_at": HOURS},
    ],
    ids=" ".join,
)
def test_the_date_wins_and_keeps_its_time_of_day(columns):
    data = load(table := four(**columns))
    assert data.facts.to_frame()["time"].tolist() == HOURS
    assert (data.facts.time.tolist(), data.info()["roles"]) == ([0, 0, 1, 3], [])
    assert added(data, table[1:2]) == 0


def test_two_columns_that_could_be_the_time_are_a_question():
    assert "'start_date' or 'end_date'" in refusal(four(start_date=DAYS, end_date=DAYS))
    assert "'year' or 'week'" in refusal(four(year=2024, week=[1, 2, 3, 4]))
    table = four(a=2024, b=3, c=[1, 1, 2, 4])
    assert load(table, columns={"time": "a+b+c"}).facts.to_frame()["time"].tolist() == DAYS


@pytest.fixture
def sales():
    rng = np.random.default_rng(0)
    seller, buyer = rng.integers(0, 40, (2, 1500))
    core = {"subject": 100 + seller, "predicate": "sells to", "object": buyer}
    return pd.DataFrame(core | {"time": rng.integers(0, 50, 1500)})


def sometimes(share, these, otherwise):
    return np.where(np.random.default_rng(1).random(len(otherwise)) < share, these, otherwise)


OF_THE_BUYER = {
    "exact": lambda sales: sales.object // 2,
    "a copy": lambda sales: "buyer " + sales.object.astype(str),
    "gaps": lambda sales: sometimes(0.4, None, sales.object // 2),
    "typos": lambda sales: sometimes(0.03, sales.index + 50, sales.object // 2),
    "movers": lambda sales: sales.object.where((sales.object > 3) | (sales.time < 25), 99),
    "a flag": lambda sales: np.where(sales.object < 8, "yes", None),
    "mostly one value": lambda sales: np.where(sales.object < 2, "abroad", "home"),
}


@pytest.mark.parametrize("how", OF_THE_BUYER)
def test_what_follows_from_an_entity_is_no_part_of_the_facts(sales, how):
    data = load(sales.assign(extra=OF_THE_BUYER[how](sales), region=sales.subject % 3))
    assert {name: of.side for name, of in data.attributes.items()} == {
        "extra": "object",
        "region": "subject",
    }
    assert checksum(data) == checksum(load(sales))


def test_attributes_are_found_in_small_tables_and_among_strangers(sales):
    strangers = sales.assign(object=sometimes(0.8, sales.index + 1000, sales.object))
    for table in (sales[sales.object < 4][:12], strangers):
        assert list(load(table.assign(postcode=table.object + 7)).attributes) == ["postcode"]


def test_a_role_that_only_correlates_stays_a_role(sales):
    shop = sometimes(0.2, sales.index % 20, sales.object // 2)
    urgent = sometimes(0.02, "yes", ["no"] * len(sales))
    data = load(sales.assign(shop=shop, urgent=urgent, currency="EUR", price=9.5, qty=sales.time))
    assert (data.info()["roles"], data.attributes) == (["currency", "shop", "urgent"], {})
    assert "'price', 'qty' are left out" in repr(data)
    for facts in (running_example(), load("demo").facts):
        assert load(facts.to_frame()).info()["roles"] == list(facts.names.roles)


def test_the_user_overrules_roles_and_attributes(sales):
    table = sales.assign(postcode=sales.object // 2, shop=sales.index % 7)
    info = load(table, roles=["postcode"], attributes=["shop"]).info()
    assert (info["roles"], info["attributes"]) == (["postcode"], ["shop"])
    assert load(table, attributes=[]).info()["roles"] == ["shop"]
    assert "listed twice" in refusal(table, roles=["shop"], attributes=["shop"])


def test_later_entities_bring_their_attributes(sales):
    data = load(sales.assign(postcode=sales.object // 2))
    later = load_newer(sales[:2].assign(object=[6, 77], Postcode=[55, 38]), data)
    assert later.attributes["postcode"].values.items() >= {"6": "3", "77": "38"}.items()
    assert not len(later.facts.names.roles)


def test_a_later_clash_renames_only_the_newcomer():
    data = load(MESSY / "users-and-items.csv")
    table = pd.DataFrame({"user_id": [3, 0], "item_id": [3, 9], "action": "buys", "timestamp": 11})
    later = load_newer(table, data)
    assert later.facts.to_frame()[["subject", "object"]].values.tolist() == [
        ["3", "item 3"],
        ["user 0", "9"],
    ]
    assert later.entity_named("object", "3") == "item 3"


def test_a_store_is_neither_a_customer_nor_a_product():
    table = pd.DataFrame({"customer": [1, 2], "product": [7, 8], "store": [1, 7], "time": 0})
    entities = load(table, roles=["store"]).facts.names.entities
    assert list(entities) == ["1", "2", "7", "8", "store 1", "store 7"]


def test_later_tables_are_read_as_the_first_was():
    path = MESSY / "swapped.csv"
    data = load(path, columns={"subject": "to", "object": "from"})
    assert added(data, path) == added(data, data.facts.to_frame()) == 0
    assert added(data, path, columns={"time": "date"}) == 0
    assert added(data, path, columns={"subject": "from", "object": "to"}) == len(data.facts)
    with pytest.raises(InputError, match="no column is called 'subject'"):
        load_newer(pd.read_csv(path).rename(columns={"from": "src", "to": "dst"}), data)

    table = four(time=["13/03/2024", "01/04/2024"] * 2, place=["-", "Lima"] * 2)
    data = load(table, missing="-")
    assert added(data, table[1:]) == added(data, table[1:2]) == 0
    assert "role(s) place" in load_newer(table.drop(columns="place"), data).notes[0]


def test_a_column_that_the_fit_left_out_is_not_reported_again():
    data = load(table := four(time=1, price=9.5))
    assert load_newer(table, data).notes == ()
    assert "'mood' is left out" in load_newer(table.assign(mood="warm"), data).notes[0]


def test_questions_are_read_as_the_facts_were():
    table = four(time=[1, 2, 3, 4], place=["-", "Lima"] * 2)
    table = table.rename(columns={"subject": "to", "object": "from"}).drop(columns="predicate")
    columns = {"subject": "to", "object": "from"}
    data = load(table, columns=columns, roles=["place"], missing="-")
    for heading in ("to", "subject"):
        [row] = read_questions(pd.DataFrame({heading: ["b"], "place": ["-"]}), data, None)
        assert (row.question.subject, row.question.object, row.question.aux) == ("b", None, {})


def test_a_stray_quote_changes_no_other_row():
    later = load_newer(MESSY / "quotes-new.tsv", load(MESSY / "quotes-old.tsv")).facts.names
    assert list(later.predicates) == ["greets", "warns, sternly"]
    assert later.entities[-1] == '"Red" Galt'


def test_row_numbers_without_a_heading_shift_no_column(tmp_path):
    (tmp_path / "r.txt").write_text('"src" "dst" "ts"\n"1" 7 8 0\n"2" 8 9 1\n')
    assert list(load(tmp_path / "r.txt").facts.names.entities) == ["7", "8", "9"]


@pytest.mark.parametrize("separator", ",\t")
def test_a_carriage_return_stays_inside_its_cell(separator):
    text = csv_text(load(MESSY / "carriage-return.jsonl").facts.to_frame(), separator)
    rows = list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))
    assert [row[2] for row in rows] == ["object", *["Acme\r=1+1"] * 5]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet", "jsonl"])
def test_gaps_in_numbers_are_written_as_gaps(suffix, tmp_path):
    table = four(time=1, rank=pd.array([1, None, 2, None]), chance=[0.5, np.nan, 0.25, np.nan])
    write_table(table, tmp_path / f"t.{suffix}")
    facts = load(tmp_path / f"t.{suffix}", roles=["rank", "chance"]).facts
    assert [facts.named(row).aux for row in (0, 1)] == [{"chance": ["0.5"], "rank": ["1"]}, {}]


def test_lists_as_pandas_writes_them_are_lists(tmp_path):
    table = four(time=1, place=[["Accra", "d'Ivoire"], "Lima", None, []])
    table.to_csv(tmp_path / "t.csv")
    assert checksum(load(tmp_path / "t.csv")) == checksum(load(table))


def test_a_formula_needs_its_saved_value(tmp_path):
    four(time=1, place=["Lima", '=UPPER("x")', None, None]).to_excel(tmp_path / "t.xlsx")
    assert "row 3, column 'place': the formula =UPPER" in refusal(tmp_path / "t.xlsx")
    assert len(load(tmp_path / "t.xlsx", roles=[]).facts) == 4
    with (
        zipfile.ZipFile(tmp_path / "t.xlsx") as old,
        zipfile.ZipFile(tmp_path / "s.xlsx", "w") as new,
    ):
        for part in old.namelist():  # as a spreadsheet saves a formula that gives empty text
            new.writestr(part, old.read(part).replace(b'"><f>', b'" t="str"><f>'))
    assert load(tmp_path / "s.xlsx").facts.named(1).aux == {}


def test_a_long_file_is_read_in_parts(monkeypatch):
    whole = {name: checksum(load(MESSY / name)) for name in ("spreadsheet.csv", "wide-rows.csv")}
    monkeypatch.setattr("ntkg.readers.delimited._CHUNK", 4)
    assert {name: checksum(load(MESSY / name)) for name in whole} == whole
    assert "line 12" in refusal(MESSY / "missing-object.csv")


def test_a_parquet_file_over_the_limit_is_not_read(tmp_path, monkeypatch):
    four(time=1).to_parquet(tmp_path / "t.parquet")
    monkeypatch.setitem(LIMITS, "facts", 3)
    monkeypatch.delattr(pd, "read_parquet")
    assert "4 facts are over the limit" in refusal(tmp_path / "t.parquet")


def test_until_cuts_a_named_set():
    data = load("demo", until="2024-01-31")
    assert (data.name, data.info()["last"]) == ("demo until 2024-01-31", "2024-01-31")
    assert all(data.info()["splits"].values())


def test_a_column_that_gives_the_buyer_away_is_no_role():
    rng = np.random.default_rng(0)
    buyer = rng.integers(0, 60, 1500)
    day = np.arange(1500) // 25

    def mixed(share, other):
        return np.where(rng.random(1500) < share, other, (buyer // 2).astype(str))

    table = pd.DataFrame(
        {
            "subject": buyer,
            "predicate": "buys",
            "object": rng.integers(100, 180, 1500),
            "time": day,
            "moved": buyer // 2 + 100 * (day > rng.integers(0, 60, 60)[buyer]),
            "unsure": mixed(0.6, "Unknown"),
            "mistyped": mixed(0.13, rng.integers(0, 30, 1500).astype(str)),
            "card": 3 * buyer + rng.integers(0, 3, 1500),
            "shop": mixed(0.3, rng.integers(0, 30, 1500).astype(str)),
            "season": day // 20,
        }
    )
    for rows in (table, table.sample(frac=1, random_state=0)):
        data = load(rows)
        assert list(data.attributes) == ["moved", "unsure", "mistyped"]
        assert sorted(data.info()["roles"]) == ["season", "shop"]
        assert "'card' is left out: each value gives away its subject" in str(data)
        assert "'shop' says much about the subject" in str(data)
    assert load(table, roles=["card"]).info()["roles"] == ["card"]


def test_numbers_shared_under_unlike_headings_are_asked_about():
    def read(how, subject, obj, **options):
        table = pd.DataFrame({subject: [1, 2, 3, 4], obj: [2.0, 3, 4, 1], "date": DAYS})
        return how(table, columns={"subject": subject, "object": obj}, **options)

    for headings in (("patient_id", "drug_id"), ("User", "Business")):
        assert "--bipartite" in read(refusal, *headings)
        assert read(load, *headings, bipartite=True).info()["entities"] == 8
        assert read(load, *headings, bipartite=False).info()["entities"] == 4
    for headings in (("user_id", "friend_id"), ("home_team_id", "away_team_id"), ("a", "b")):
        assert read(load, *headings).info()["entities"] == 4


def test_a_table_that_went_through_a_spreadsheet_doubles_nothing():
    table = four(time=DAYS, subject=["007", "008", "012", "120"], urgent=[True, False] * 2)
    held = load(table)
    assert added(held, table.assign(urgent=["TRUE", "FALSE"] * 2)) == 0
    assert added(held, table.assign(subject=["007", "7", "8", "12"])) == 3
    with pytest.raises(InputError, match="leading zeros: the model has '012', not '12'"):
        added(held, table.assign(subject=[7, 8, 12, 120]))


def test_periods_and_clocks_without_their_zeros_are_times():
    months = load(four(time=pd.period_range("2023-11", periods=4, freq="M"))).info()
    assert (months["first"], months["last"]) == ("2023-11-01", "2024-02-01")
    facts = load(four(date=DAYS, time=[5, 1430, 51, 930])).facts
    clocks = [str(facts.named(at))[11:16] for at in range(4)]
    assert clocks == ["00:05", "14:30", "00:51", "09:30"]

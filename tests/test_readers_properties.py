"""Seeded properties of the readers."""

import contextlib
from collections import Counter
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from ntkg.app.load import load
from ntkg.app.table_files import write_table
from ntkg.benchmarks.quadruples import readable
from ntkg.data.dataset import checksum
from ntkg.data.facts import CORE_COLUMNS
from ntkg.errors import InputError
from ntkg.readers.dates import parse_times
from ntkg.readers.times import clock_for, step_of

seeded = settings(max_examples=40, derandomize=True, database=None, deadline=None)
names = st.text("aN07é北 ,;\t|\"'\n#=", min_size=1, max_size=5).map(str.strip).filter(bool)
days = st.dates(date(2010, 1, 1), date(2030, 1, 1))
rows = st.tuples(names, names, names, days.map(str), names | st.just(""))


@seeded
@given(st.lists(rows, min_size=1, max_size=6), st.sampled_from([",", ";", "\t", "json", "parquet"]))
def test_a_saved_table_is_read_as_it_was(facts, how):
    frame = pd.DataFrame(facts, columns=[*CORE_COLUMNS, "place"])
    with TemporaryDirectory() as folder:
        path = Path(folder) / f"facts.{how if how.isalpha() else 'csv'}"
        if how == "json":
            frame.to_json(path, orient="records", lines=True)
        elif how == "parquet":
            frame.to_parquet(path)
        else:
            frame.to_csv(path, sep=how)
        read = load(path, roles=["place"]).facts.to_frame().astype(object).fillna("")
    assert Counter(map(tuple, read.values)) == Counter(facts)


odd = st.text("a1 ,;\t\r\n\"'=@[]\\", min_size=1, max_size=5).map(str.strip).filter(bool)
odd |= st.sampled_from(["'=1+1", '["a"]', "'['a', 'b']", "[]", "a\r\nb"])


@seeded
@given(
    st.lists(
        st.tuples(odd, odd, odd, days.map(str), st.lists(odd, max_size=3)), min_size=1, max_size=4
    ),
    st.sampled_from(["csv", "tsv", "xlsx", "parquet", "jsonl"]),
)
def test_what_is_written_is_loaded_again(facts, suffix):
    data = load(pd.DataFrame(facts, columns=[*CORE_COLUMNS, "place"]), roles=["place"])
    with TemporaryDirectory() as folder:
        write_table(data.facts.to_frame(), path := Path(folder) / f"facts.{suffix}")
        assert checksum(load(path, roles=["place"])) == checksum(data)


@seeded
@given(
    st.lists(days, min_size=1, max_size=4),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%y-%m-%d", "%Y%m%d", "%B %d, %Y"]),
)
def test_dates_are_read_rightly_or_called_ambiguous(dates, spelling):
    cells = pd.Series([day.strftime(spelling) for day in dates], dtype=object)
    try:
        times = parse_times(cells)
    except InputError as error:
        assert "can't be told apart" in str(error)
        times = parse_times(cells, spelling)
    assert times.stated["tick"].astype("datetime64[us]").astype("datetime64[D]").tolist() == dates


@seeded
@given(st.lists(st.integers(-(2**29), 2**29), min_size=1, max_size=5))
def test_each_time_lies_in_its_default_step(times):
    clock = clock_for(np.array(times))
    for time in times:
        step = step_of(time, clock)
        assert step >= 0
        assert clock.label(step) <= time < clock.label(step + 1)


@seeded
@given(st.lists(st.text('a_ <>"', min_size=1, max_size=4), unique=True))
def test_readable_names_stay_distinct(raw):
    assert len(set(readable(raw))) == len(raw)


@seeded
@given(st.data())
def test_a_damaged_file_is_refused_or_loses_only_the_damaged_rows(data):
    text = (Path(__file__).parent / "messy" / "clean.csv").read_bytes()
    at = data.draw(st.integers(0, len(text)))
    damage = data.draw(st.sampled_from([b"", b'"', b",", b"\n", b"\xff", b"\0", b"9"]))
    with TemporaryDirectory() as folder, contextlib.suppress(InputError):
        (Path(folder) / "facts.csv").write_bytes(text[:at] + damage + text[at + 1 :])
        assert len(load(Path(folder) / "facts.csv").facts) in (35, 36)

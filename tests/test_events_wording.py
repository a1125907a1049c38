"""What lists, backtests and reports say must be true to someone who reads them as they stand."""

import re
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

import ntkg
from ntkg.app.report import is_rising, page_of
from ntkg.data.clock import Clock
from ntkg.data.example import running_example
from ntkg.events.windows import Window, steps_in
from ntkg.plots.report import html_of

DAILY = Clock.daily("2024-01-01")


def fitted(data):
    return ntkg.fit(data, "recurrency", progress=False)


@pytest.fixture(scope="module")
def ports():
    return fitted("demo")


@pytest.fixture(scope="module")
def page(ports):
    return page_of(ports, "3D")


@pytest.mark.parametrize(
    ("clock", "steps", "label"),
    [
        (DAILY, 1, "2024-01-01"),
        (Clock(DAILY.origin, 7, "D"), 2, "2024-01-01 to 2024-01-14"),
        (Clock(unit="M"), 1, "1970-01-01 to 1970-01-31"),
        (Clock(unit="M"), 2, "1970-01-01 to 1970-02-28"),
        (Clock(unit="Y"), 1, "1970-01-01 to 1970-12-31"),
        (Clock(step=3600, unit="s"), 2, "1970-01-01T00:00:00 to 1970-01-01T01:59:59"),
        (Clock(), 1, "0"),
        (Clock(step=24), 2, "0 to 47"),
    ],
)
def test_a_label_ends_where_its_window_does(clock, steps, label):
    assert Window(0, steps).label(clock) == label


def test_a_timedelta_is_a_window(ports):
    assert ports.watch(pd.Timedelta("7D")).window == ports.watch(7).window
    assert steps_in(timedelta(hours=36), Clock(step=6 * 3600, unit="s")) == 6
    for span in [timedelta(0), timedelta(-1), timedelta(hours=36), timedelta(1, microseconds=1)]:
        with pytest.raises(ntkg.InputError, match="whole number of steps"):
            steps_in(span, DAILY)


@pytest.mark.parametrize(
    ("span", "clock", "nearest"),
    [
        ("1M", DAILY, "30D"),
        ("1Y", DAILY, "365D"),
        ("1M", Clock(step=7, unit="D"), "28D"),
        ("90D", Clock(unit="M"), "3M"),
        ("1h", DAILY, "1D"),
    ],
)
def test_a_refused_span_names_the_nearest_that_fits(span, clock, nearest):
    with pytest.raises(ntkg.InputError, match=f"like {nearest}"):
        steps_in(span, clock)


def test_a_heading_says_what_would_mislead(ports):
    assert "steps past the facts" in ports.watch(time="2030-01-01").title
    assert "No fact has coffee as its subject" in ports.watch(subject="coffee").title
    assert ports.watch(subject="Oslo").title.endswith("once, 2024-03-01")


def test_mistakes_say_what_to_give(ports):
    events = ports.watch(top=1)
    for row in ["a", 0.5, None]:
        with pytest.raises(ntkg.InputError, match="number of a row"):
            events.explain(row)
    with pytest.raises(ntkg.InputError, match="has 1 event, so"):
        events.explain(np.int64(1))
    with pytest.raises(ntkg.InputError, match="give a later time"):
        ports.surprises(since="2024-01-01")


def test_a_backtest_counts_in_plain_english(ports):
    assert ntkg.backtest(ports, 6).title.startswith("1 window of 6 steps,")
    short = ntkg.backtest(fitted(running_example().to_frame()))
    assert int(re.search(r"first (\d+)", short.summary)[1]) < 100


def test_only_an_event_that_is_seen_to_rise_is_rising():
    days = {
        "rises": [70, 80, 85, 88],
        "steady": range(90),
        "once": [89],
        "rose and stopped": range(60, 70),
        "fell, with a late burst": [*range(30, 60), 88, 89],
    }
    rows = [(name, "p", "o", day) for name in days for day in days[name]]
    model = fitted(pd.DataFrame(rows, columns=["subject", "predicate", "object", "time"]))
    events = model.watch(3, object="o", top=None)
    events.rated.probability[:] = 1
    events.rated.usual[:] = 0
    rising = is_rising(model.data.facts, events.rated, events.window)
    assert events.to_frame()["subject"][rising].tolist() == ["rises"]


def test_the_rising_part_repeats_nothing_of_the_watch_list(page):
    listed, rising = (
        {(entry.subject, entry.predicate, entry.object) for entry in part}
        for part in (page.likeliest, page.rising)
    )
    assert rising and not rising & listed


def test_a_thin_last_day_is_named_and_no_list_is_judged_on_it(ports, page):
    early = ports.data.facts.to_frame().tail(2).assign(time="2024-03-01")
    thin = page_of(ports.assuming(add=early))
    assert (thin.window, thin.review.window) == ("2024-03-02", "2024-02-29")
    assert "<time>2024-03-01</time> on, the data has far fewer facts" in html_of(thin)
    assert "far fewer facts" not in html_of(page)


def test_evidence_has_its_precedents_and_its_rivals(ports, page):
    why = ports.watch(predicate="Ship to").explain(0)
    assert "facts were followed by" in str(why) and "facts were followed by" in html_of(page)
    drawn = {text.get_text() for text in why.plot().axes[0].texts}
    assert len(why.rivals) > 1 and set(why.rivals) <= drawn

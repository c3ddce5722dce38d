from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmtext.errors import InputError
from swarmtext.jobs.dates import read_dates
from swarmtext.jobs.latest_period import split_by_date
from swarmtext.jobs.periods import topics_over_time


@pytest.mark.parametrize(
    "typed",
    [
        "2024-03-08",
        "2024/3/8 14:05",
        "2024-03-08T23:59:01+08:00",
        "2024年3月8日",
        "2024年3月8日 下午2:05",
        "2024年3月8日14时05分",
        "２０２４．０３．０８",
        "20240308",
        "8 March 2024",
        "08-Mar-24",
        "Mar 8, 2024 2:05 PM",
    ],
)
def test_dates_with_one_reading(typed):
    assert read_dates([typed, " "], "When") == [date(2024, 3, 8), None]


@given(
    st.lists(st.dates(date(1990, 1, 1), date(2060, 1, 1)), min_size=1, max_size=5),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%y", "%y/%m/%d"]),
)
def test_dates_are_read_rightly_or_the_message_offers_their_format(days, date_format):
    typed = [day.strftime(date_format) + " 10:30" for day in days]
    try:
        assert read_dates(typed, "When") == days
    except InputError as error:
        assert f'--date-format "{date_format}"' in str(error)
        assert read_dates(typed, "When", date_format) == days


def test_one_telling_date_settles_the_column():
    assert read_dates(["01/02/2024", "13/02/2024", "2024-01-02"], "When")[::2] == [date(2024, 2, 1), date(2024, 1, 2)]
    assert read_dates(["01/02/2024", "02/13/2024"], "When")[0] == date(2024, 1, 2)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (["01/02/2024", "03/04/2024"], "ambiguous: '01/02/2024'"),
        (["13/02/2024", "02/13/2024"], "mixes orders"),
        (["2024-01-01", "billing"], "'billing'"),
        (["45123"], "'45123'"),
        (["", " "], "is empty"),
    ],
)
def test_doubtful_dates_are_refused(values, cause):
    with pytest.raises(InputError, match=cause):
        read_dates(values, "When")


def test_a_stray_entry_is_undated():
    assert read_dates(["2024-01-05"] * 30 + ["unknown"], "When")[-2:] == [date(2024, 1, 5), None]


def test_quiet_months_are_kept_and_undated_rows_are_not_counted():
    days = [date(2023, 12, 31), date(2024, 2, 1), date(2024, 2, 9), None, date(2024, 5, 1)]
    assert topics_over_time(days, np.array([0, 1, 1, 0, -1]), 2)["by_month"] == {
        "months": ["2023-12", "2024-01", "2024-02"],
        "counts": [[1, 0], [0, 0], [0, 2]],
    }


@pytest.mark.parametrize(
    ("offsets", "unit", "periods"),
    [
        (range(10), "day", ["2025-01-01", "2025-01-02"]),
        (range(90), "week", ["2024-12-30", "2025-01-06"]),
        (range(365), "month", ["2025-01", "2025-02"]),
        ([0, 31, 59], "month", ["2025-01", "2025-02"]),
        ([-40_000, *list(range(10)) * 20], "day", ["1915-06-28", "2025-01-01"]),
    ],
)
def test_periods_suit_the_span(offsets, unit, periods):
    days = [date(2025, 1, 1) + timedelta(offset) for offset in offsets]
    by_period = topics_over_time(days, np.zeros(len(days), int), 1)["by_period"]
    assert (by_period["unit"], by_period["periods"][:2]) == (unit, periods)


@given(st.lists(st.tuples(st.none() | st.integers(-900, 60), st.integers(-1, 2)), min_size=1), st.dates(date(9, 1, 1)))
def test_every_dated_row_is_counted_once_in_its_period(rows, last):
    days = [offset and last + timedelta(offset - 60) or None for offset, _ in rows]
    by_period = topics_over_time(days, np.array([cluster for _, cluster in rows]), 3)["by_period"]
    expected = np.zeros((len(by_period["periods"]), 3), int)
    for day, (_, cluster) in zip(days, rows, strict=True):
        if day and cluster >= 0:
            expected[sum(start <= str(day) for start in by_period["periods"]) - 1, cluster] += 1
    assert by_period["counts"] == expected.tolist()


def test_since_looks_at_recent_rows_and_the_others_keep_their_place(desk, tmp_path):
    old = [(text, "2025-01-20") for text, _ in desk.complaints(30, labels=["billing"])]
    recent = desk.complaints(60, labels=["delivery", "network"])
    new = [(text, f"2025-03-{1 + row % 9:02d} 08:00") for row, (text, _) in enumerate(recent)]
    path = desk.write(tmp_path / "a.csv", ("text", "When"), [*old, ("parcel late", ""), *new])
    run = "cluster", path, "-k", 2, "--out", tmp_path / "run", "--json"
    assert "needs --date" in desk.fit(*run, "--since", "2025-03-01").refusal()
    assert "year first" in desk.fit(*run, "--date", "When", "--since", "01/03/2025").refusal()
    assert "latest date is 2025-03-09" in desk.fit(*run, "--date", "When", "--since", "2025-04").refusal()
    summary = desk.fit(*run, "--date", "When", "--since", "2025年3月1日").summary
    assert (summary["documents"], summary["skipped"]) == (60, {"before --since": 30, "no date": 1})
    assert summary["by_period"]["unit"] == "day" and "invoice" not in str(summary["clusters"])
    rows = desk.read(tmp_path / "run/clusters.csv")
    assert [(row["text"], row["When"]) for row in rows[:30]] == old
    assert [(bool(row["cluster"]), row["review"]) for row in rows[29:32]] == [
        (False, "before --since"),
        (False, "no date"),
        (True, ""),
    ]
    assert "Topics by day" in (tmp_path / "run/report.html").read_text("utf-8")


@given(st.lists(st.tuples(st.integers(1, 9), st.integers(0, 20)), min_size=2).filter(lambda rows: len(dict(rows)) > 1))
def test_the_latest_period_shares_no_day_and_no_group_with_the_earlier_rows(rows):
    days, groups = [date(2024, 1, day) for day, _ in rows], [group for _, group in rows]
    period = split_by_date(days, range(len(rows)), groups)
    assert period.earlier and all(days[row] < period.since for row in period.earlier)
    assert all(days[row] >= period.since and groups[row] not in period.earlier_groups for row in period.latest)

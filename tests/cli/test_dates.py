from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmtext.errors import InputError
from swarmtext.jobs.cluster import topics_by_month
from swarmtext.jobs.dates import read_dates
from swarmtext.jobs.latest_period import split_by_date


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
    assert topics_by_month(days, np.array([0, 1, 1, 0, -1]), 2) == {
        "months": ["2023-12", "2024-01", "2024-02"],
        "counts": [[1, 0], [0, 0], [0, 2]],
    }


@given(st.lists(st.tuples(st.integers(1, 9), st.integers(0, 20)), min_size=2).filter(lambda rows: len(dict(rows)) > 1))
def test_the_latest_period_shares_no_day_and_no_group_with_the_earlier_rows(rows):
    days, groups = [date(2024, 1, day) for day, _ in rows], [group for _, group in rows]
    period = split_by_date(days, range(len(rows)), groups)
    assert period.earlier and all(days[row] < period.since for row in period.earlier)
    assert all(days[row] >= period.since and groups[row] not in period.earlier_groups for row in period.latest)

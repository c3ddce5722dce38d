import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from swarmtext.compare.analysis import holm, mean_interval, paired_p_value

DIFFERENCES = [0.01, 0.03, 0.02, 0.05, -0.01]


def test_independent_runs_get_the_ordinary_t_test():
    reference = stats.ttest_1samp(DIFFERENCES, 0)
    assert paired_p_value(DIFFERENCES, 0) == pytest.approx(reference.pvalue)
    assert mean_interval(DIFFERENCES, 0) == pytest.approx((0.02, *reference.confidence_interval()))


def test_five_folds_widen_the_error_by_half():
    # The variance is 0.0005, so the error is sqrt((1/5 + 1/4) * 0.0005) = 0.015, against 0.01 uncorrected.
    assert paired_p_value(DIFFERENCES, 1 / 4) == pytest.approx(2 * stats.t.sf(0.02 / 0.015, 4))
    assert mean_interval(DIFFERENCES, 1 / 4)[2] == pytest.approx(0.02 + 2.776445 * 0.015)


def test_one_run_has_no_interval_and_equal_runs_do_not_differ():
    assert mean_interval([0.5], 0) == (0.5, None, None)
    assert paired_p_value([0.5], 0) is None
    assert paired_p_value([0, 0, 0], 1 / 4) == 1


def test_holm_by_a_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([]) == []


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_holm_lies_between_no_correction_and_bonferronis(p_values):
    adjusted = np.array(holm(p_values))
    assert (adjusted >= p_values).all()
    assert (adjusted <= np.minimum(1, len(p_values) * np.array(p_values))).all()

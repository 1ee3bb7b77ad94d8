import numpy as np
import pytest

import ocq
from ocq.methods.audit.sizing import plan_audit


@pytest.mark.parametrize(
    ("share", "n", "width", "population"),
    [(0.31, 600, 0.25, False), (0.9, 300, 0.12, False), (0.31, 600, 0.36, True)],
)
def test_real_audits_have_the_planned_width(mixture, share, n, width, population):
    plan = plan_audit(share, n, width, None, 0.95, population)
    for shift, verdicts, least in ((0, plan.verdicts, 0.8), (6, plan.verdicts_if_clean, 0.7)):
        positives, sample = mixture(share, m=200, n=n, shift=shift)
        reference, widths = ocq.fit(positives), []
        for seed in range(4):
            rows = ocq.audit_rows(reference, sample, verdicts, drift=False, rng=seed)
            result = ocq.audit(rows, rows.index < share * n, population=population)
            widths.append(result.conf_high - result.conf_low)
        assert least * width < np.mean(widths) < 1.07 * width


def test_verdicts_give_back_the_width_that_they_were_planned_for():
    plan = plan_audit(0.3, 10**8, 0.1, None, 0.95, False)
    enough, short = (plan_audit(0.3, 10**8, None, plan.verdicts - k, 0.95, False) for k in (0, 1))
    assert enough.width <= 0.1 < short.width
    assert f"verdicts = {plan.verdicts}" in repr(plan) and len(ocq.tidy(plan)) == 1
    assert plan_audit(0.3, 50, None, 80, 0.95, False).width == 0


def test_a_goal_out_of_reach_or_unstated_is_refused():
    with pytest.raises(ValueError, match="larger sample"):
        plan_audit(0.3, 100, 0.05, None, 0.95, True)
    with pytest.raises(TypeError, match="one of width= and verdicts="):
        plan_audit(0.3, 100, None, None, 0.95, False)

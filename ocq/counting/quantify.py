"""The positives' share of a sample."""

from typing import Any

import numpy as np

from ocq.checks import check_choice, check_flag
from ocq.counting.reference import as_reference
from ocq.counting.samples import read_sample, score_sample
from ocq.quantifiers.limits import Design
from ocq.quantifiers.odin import odin_rule
from ocq.quantifiers.pat import pat_rule
from ocq.quantifiers.pat_odin import pat_odin_rule
from ocq.quantifiers.rules import count_passing, estimate_from_counts
from ocq.types import Table

_RULES: dict[str, Any] = {"pat": pat_rule, "odin": odin_rule, "pat_odin": pat_odin_rule}


def quantify(
    reference: Any,
    sample: Table,
    *,
    method: str = "adaptive",
    conf_level: float = 0.95,
    population: bool = False,
    **options: Any,
) -> Any:
    """Estimate the share of a sample that belongs to the class of the positives."""
    reference = as_reference(reference)
    if method == "adaptive":
        from ocq.counting.pooling import pooled_scores
        from ocq.quantifiers.adaptive import adaptive_rule

        rows = read_sample(reference, sample)
        pooled = pooled_scores(reference, rows, score_sample(reference, rows))
        rule = adaptive_rule(np.sort(pooled.positives))
        return estimate_from_counts(
            rule,
            count_passing(pooled.sample, rule.cuts),
            len(pooled.sample),
            conf_level,
            pooled.design,
        )
    rule = _RULES[check_choice("method", method, _RULES)](np.sort(reference.scores), **options)
    scores = score_sample(reference, read_sample(reference, sample)).scores
    effect = reference.repeat_effect
    design = Design(effect, effect, population=check_flag("population", population))
    passed = count_passing(scores, rule.cuts)
    return estimate_from_counts(rule, passed, len(scores), conf_level, design)

"""The default's fitted constants, which book/benchmarks/drift_rule.py gives."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rule:
    # The log odds of drift are these five times their signs, less the bar.
    won: float = 9.58
    beyond: float = 4.5
    valley: float = -8.64
    trail: float = 3.33
    size: float = 8.75
    bar: float = 43.66

    # The upper limit takes this part of those log odds, and then this much more.
    caution: float = 1.931
    benefit: float = 3.224
    # For each positive counted and each unit of shift, this many may have moved too far to count.
    too_far: float = 0.246
    # A learnt score shows a shift as less than it is: by this factor, and more among high scores.
    stretch: float = 1.107

    # No score is perfect, so even huge tables leave this error on a share.
    blur: float = 0.035
    # A look-alike may hide on the scale of this many errors.
    errors: float = 4.421
    # Half of that is allowed for once the negatives among the positives come to this much noise.
    trace: float = 0.129
    # Were all negatives among the positives, this part of the estimate might be negatives too.
    mingled: float = 1.693


RULE = Rule()

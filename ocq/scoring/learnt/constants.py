"""Every tuned constant of the learnt score. book/benchmarks/ablation.py weighs its parts."""

# ---- Which rows teach

# Training rows from each table. The kernel among them costs their square.
MOST_LABELLED = 1_200
MOST_SAMPLE = 1_000
# Where the classes touch, the luck of the folds moves the estimate, so this many draws of them are
# averaged, and more for the smooth score, which costs little. They touch if PAT's estimate falls by
# more than CROWDING between the cuts of LOW_END.
DRAWS, SMOOTH_DRAWS = 4, 10
LOW_END = (0.005, 0.06)
CROWDING = 0.02
# Where common values make up this much of the positives, scores become ranks within the fold.
MOSTLY_COMMON = 0.25

# ---- Coordinates

# A column's spread is measured within this many times its central range, so that one wild cell
# cannot flatten the rest.
FENCE = 2
# Standardised values stop here, so that one wild cell cannot decide a distance.
CLIP = 4
# Principal axes kept. Later ones add more noise than signal.
DIMENSIONS = 32

# ---- The parts

# Densities measure distance in units of the typical distance to this neighbour.
REACH = 20
# Within this squared distance, neighbours count about alike.
CORE = 0.25
# The ridge fit's landmarks. Its cost is their cube.
LANDMARKS = 96
# Its kernel's variance, in mean squared distances: wide, as the densities supply the detail.
BANDWIDTH = 1.0
# Its penalty, small because the wide kernel is smooth already.
PENALTY = 0.1
# Made-up rows for each axis that keep a normal law from fitting a few marked rows too closely.
PRIOR_ROWS = 0.5
# The shares of the pooled rows in a column's tail, from a rare kind of negative to a common one.
TAILS = (0.03, 0.06, 0.12, 0.24)

# ---- Blending the parts

# Weights on the parts' normal scores. A fold keeps to the first blend unless another is clearly
# better: the fixed score may know what distances miss, negatives may lie inside the positives'
# cloud, or one column may tell all. No other blend holds "laws": it fits its own marks so well
# that it would win on the training rows alone.
FIRST_GUESSES: tuple[dict[str, float], ...] = (
    {"ridge": 1, "scorer": 0.5},
    {"scorer": 2},
    {"ridge": 2},
    {"column": 2},
)
BLENDS: tuple[dict[str, float], ...] = (
    {"ratio": 1, "ridge": 0.3, "laws": 0.3, "density": 0.2, "scorer": 0.15},
    {"scorer": 2},
    {"column": 2},
)
# Marking negatives and blending again. A second round gains a tenth; a third, nothing.
ROUNDS = 2
# A blend is judged by PAT's estimate at its best cut, plus this many standard deviations: enough
# that the luckiest of many cuts, in many blends, seldom wins.
BLEND_CAUTION = 4.5
# Folds that blend differently rank less well together, so another blend pays a price: this many of
# the middle cut's deviations, times the odds of a positive failing its cut. Luck plays little part
# at a low cut.
SWITCH = 2
# Among few rows, one of many columns wins by luck even there. As a fold's training rows fall
# through this range, the price rises by this many deviations at every cut.
TINY = (200, 300)
SWITCH_IF_TINY = 1.5
# The share that guides the marking has only the luck of one blend's cuts to fear.
MARK_CAUTION = 3
# A cut that keeps less of the positives than this is too often low by chance.
LEAST_KEPT = 0.1
# A positive marked as negative blots out its neighbours, so mark only at odds of 3 to 1.
ROWS_PER_POSITIVE = 4
# Ranks hide how far out a row is. This many times farther than any positive, it ranks last.
FAR_OUT = 2

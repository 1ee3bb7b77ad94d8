"""Every tuned constant of the learnt score. book/benchmarks/ablation.py weighs its parts."""

# ---- Which rows teach

# Teaching rows from each table. The kernel among them costs their square.
MOST_LABELLED = 1_200
MOST_SAMPLE = 1_000
# Where common values make up this much of the positives, whole folds are held out.
MOSTLY_COMMON = 0.25

# ---- Coordinates

# A column's spread is measured within this many times its central range, so that one wild cell
# cannot flatten the rest.
FENCE = 2
# Standardised values stop here, so that one wild cell cannot decide a distance.
CLIP = 4
# Principal axes kept. Later ones add more noise than signal.
DIMENSIONS = 32

# ---- The ridge fit

# Its landmarks. Its cost is their square.
LANDMARKS = 64
# Its penalty, small because the wide kernel is smooth already.
PENALTY = 0.2
# Beside the kernel, it sees soft steps in a row's radius: at these normal scores, of this height.
STEPS, STEP_HEIGHT = (-1.2, -0.4, 0.4), 0.15

# ---- The densities

# They measure distance in units of the typical distance to this neighbour.
REACH = 20
# Labelled rows that make up their density. More cost time and gain nothing.
CENTRES = 600
# Within this squared distance, neighbours count about alike.
CORE = 0.25
# A positive marked as negative blots out its neighbours, so mark only at odds of 6 to 1.
# Fewer drifted positives are marked, too.
ROWS_PER_POSITIVE = 7
# So many rows are marked in any case.
FEWEST_MARKS = 3
# A mark fades in over this many of the ridge fit's deviations, so that no row can tip it.
FADE = 1.7

# ---- The score

# Weights on the parts, each in units of its deviation among the labelled rows.
BLEND = {"ratio": 1, "ridge": 0.4, "density": 0.6, "scorer": 0.3, "ripple": 0.07}
# Leaving a row out lowers the ridge fit there a trifle if it is labelled, and else raises it. Where
# the score is flat, that would part the tables. So a part's deviation is taken as this much more,
# and a ripple in the radius, of this many radians a unit, leaves no place flat.
LEAST_SPREAD, RIPPLE = 0.05, 25
# These stop at the labelled rows' median, or they would favour negatives amid the class.
ONE_SIDED = ("density", "scorer")
# No part goes past this many times one more than the rows' dimensions. A greater log ratio turns on
# faint marks far away, which one label sways.
SURE = 10
# A score is judged by PAT's estimate at its best cut, plus this many standard deviations: enough
# that the luckiest of many cuts seldom wins.
CAUTION = 4.5
# One part alone must win by this many more, since taking the luckier of two would flatter it. The
# column has passed a test already.
PRICES = {"scorer": 0.8, "column": 0.35}
# The shares of the rows in a column's tail, from a rare kind of negative to a common one.
TAILS = (0.03, 0.06, 0.12, 0.24)
# The chance that one of a pure sample's tails counts as crowded, at most.
LUCK = 0.01
# Ranks hide how far out a row is. This many times farther than any positive, it ranks last.
FAR_OUT = 2

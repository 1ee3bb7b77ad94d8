"""What the verbs return, in print and as tables."""

from ocq.results.estimate import Estimate, plain
from ocq.results.printing import Remarks, counted, printout, sizes_line
from ocq.results.procedure import Procedure
from ocq.results.tidying import tidy

__all__ = ["Estimate", "Procedure", "Remarks", "counted", "plain", "printout", "sizes_line", "tidy"]

from .decisions.table import Decisions as Decisions
from .stats.summary import Tally as Tally

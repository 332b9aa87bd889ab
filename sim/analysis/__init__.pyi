from .stats.summary import Tally as Tally

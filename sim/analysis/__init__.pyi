from .decisions.table import Decisions as Decisions
from .metrics import Measures as Measures

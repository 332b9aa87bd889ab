"""A slow, obvious referee, written from docs/rules.md. It imports nothing from the product.

Cards are text (`"7h"`, `"X1"`), a meld is a frozenset of text (`{"7h", "X1=8h", "9h"}`), and rules are
any object with the options as attributes.
"""

from tests.referee.game import Foul, Replay
from tests.referee.tables import check_run, check_tables, rows_by_game

__all__ = ["Foul", "Replay", "check_run", "check_tables", "rows_by_game"]

"""The words and limits that are Indian Rummy's own."""

from sim.engine import layout as at

DROPS, MAX_POINTS, LONE_SEQUENCE_FREE = (
    at.RULE_WORDS[name] for name in ("drops", "max_points", "lone_sequence_free")
)
#: The largest deal. The time to arrange a hand grows steeply beyond it.
MOST_CARDS = 21

# A bit for each seat.
HAS_DRAWN = at.own_visible_words(1)
DROPPED = at.own_visible_words(1)

# The search for groups: what it was given, the groups so far, and the best that it has found.
JOKERS_HELD = at.own_hidden_words(1)  # how many
WILDS_HELD = at.own_hidden_words(1)  # their cards, which a pure sequence may use as themselves
GROUPS = at.own_hidden_words(MOST_CARDS // 2 + 1)
BEST_GROUPS = at.own_hidden_words(MOST_CARDS // 2 + 1)
N_BEST = at.own_hidden_words(1)
LEAST = at.own_hidden_words(1)  # points, or distance
FLOOR = at.own_hidden_words(1)  # the search ends when it gets down to this
BEST_LEFT = at.own_hidden_words(1)
WANTED = at.own_hidden_words(1)  # what the nearest arrangements wait for, or -1 if that is not sought

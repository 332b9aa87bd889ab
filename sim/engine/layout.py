"""Where everything lies in a game: one block of 64-bit words, so that a copy of it is a copy of the game.

Each name is the offset of a word, or of the first of several. Cards are sets of bits, as in
`sim.cards.cards`. Those of which two decks can give a second copy have TWINS, which are 0 with one deck.
"""

from collections.abc import Callable

from sim.native.kernel import FIELDS
from sim.rules.options import MOST_POINTS
from sim.rules.rules import MAX_PLAYERS, OPTIONS

MAX_MELDS = 36  # 108 cards, three to a meld
DECK_BYTES = 7  # words that hold a byte for each card of one deck
CARD_BYTES = 2 * DECK_BYTES
POINT_DIGITS = MOST_POINTS.bit_length()

_size = 0


def _words(count: int = 1) -> int:
    global _size
    FIELDS[_size] = count
    _size += count
    return _size - count


#: For each word of cards that has twins, their word.
TWINS: dict[int, int] = {}


def _cards(count: int = 1) -> tuple[int, int]:
    cards, twins = _words(count), _words(count)
    TWINS.update({cards + place: twins + place for place in range(count)})
    return cards, twins


def _reserve(size: int) -> Callable[[int], int]:
    """Sets words aside for the games. The function that it returns hands one of them a field of its own."""
    free = _words(size)
    end = free + size

    def take(count: int) -> int:
        nonlocal free
        FIELDS[free] = count
        free += count
        if free > end:
            raise ValueError(f"The games need more than the {size} words that the layout sets aside.")
        return free - count

    return take


# The rules: a word for each option, as `Option.word` gives it. Those that the shared kernels read are named.
RULE_WORDS: dict[str, int] = {name: _words() for name in OPTIONS if name != "card_points"}
GAME = RULE_WORDS["game"]  # It is the SELECTOR of a kernel's overrides.
MAX_TURNS = RULE_WORDS["max_turns"]
MULTIPLE_MELDS = RULE_WORDS["multiple_melds"]
LAY_OFF_NEEDS_MELD = RULE_WORDS["lay_off_needs_meld"]
DISCARD_TO_GO_OUT = RULE_WORDS["discard_to_go_out"]
ALLOW_REDISCARD = RULE_WORDS["allow_rediscard"]
STOCK_OUT = RULE_WORDS["stock_out"]
ACE_RULE = RULE_WORDS["aces"]

# What follows from the rules and the table's size.
N_PLAYERS = _words()
HAND_SIZE = _words()
DECK, DECK_TWINS = _cards()  # DECK_TWINS also says whether there are two decks
RUN_STARTS = _words()  # the cards that can be the first of a run of three
EXOTIC = _words()  # jokers, or aces that are not just low
HOUSE_PLAY = _words()  # EXOTIC, or any option that changes what may be played when
CARD_POINTS = _words(8)  # a byte for each card, by its bit
DIGIT_CARDS = _words(POINT_DIGITS)  # the cards whose points have binary digit 0, 1, 2... set
DEAR_CARDS = _words()  # those worth more than 15
ODD_POINTS = _words()  # some natural card does not count as usual
WIDE_LOG = _words()  # a recorded move needs more than 32 bits: see `log`
OBSERVATION_SIZE = _words()  # in an environment
N_ACTIONS = _words()
FIXED_WORDS = _size  # no kernel writes a word before this one

# What every seat knows.
TARGET = _words()  # 0 without one
GAMES_LEFT = _words()  # after this one; -1 unless a match has a fixed length
SCORES = _words(MAX_PLAYERS)
ANY_PHASE = _words()  # a made-up position that did not say its phase
PHASE = _words()
TURN = _words()
SEAT = _words()
TAKEN = _words()  # the card taken from the pile this turn
STOCK_SIZE = _words()
RESHUFFLES = _words()
PILE_SIZE = _words()
PILE_CARDS, PILE_TWINS = _cards()
CUT = _words()  # a card that is shown and left out of play
WILD = _words()  # and the natural cards that it makes wild
PILE = _words(CARD_BYTES)  # oldest first
HAS_PLAYED = _words()  # a bit for each seat that played to the table in an earlier turn
HAS_MELDED = _words()  # a bit for each seat with a meld of its own
PLAYED_NOW = _words()  # the seat's bit, once it has played to the table in this turn
MELDED_NOW = _words()
HISTORY_SIZE = _words()  # the moves at HISTORY
HAND_SIZES = _words(MAX_PLAYERS)
KNOWN, KNOWN_TWINS = _cards(MAX_PLAYERS)
DISCARDED = _words(MAX_PLAYERS)
# These are 0 as a game is dealt, and throughout the other games.
own_visible_words: Callable[[int], int] = _reserve(16)
STOCK_POOL, STOCK_POOL_TWINS = _cards()  # the cards that the stock was last made from
HELD_POOL = _words(MAX_PLAYERS)  # the cards that could have reached each hand unseen
TABLE_CARDS = _words()  # those of which every copy is on the table
TABLE_ONCE = _words()  # with two decks, those of which any copy is
TABLE_OPEN = _words()  # the cards off the table that some meld accepts
RUN_OPEN = _words()  # at least those that a run accepts
TAKER = _words(8)  # a byte for each of those cards, by its bit: a meld that accepts it, and a run if any does
N_MELDS = _words()
MELD_CARDS = _words(MAX_MELDS)
MELD_STANDS = _words(MAX_MELDS)  # what the jokers stand for, as in `sim.cards.plays`
MELD_OPEN = _words(MAX_MELDS)

# What only the seat to move knows, and the play that it proposes or is offered.
HAND, HAND_TWINS = _cards()
LEFT_TWINS = _words()  # those of the cards that the solver last returned
PLAY_CARDS = _words()
PLAY_STANDS = _words()
PLAY_MELD = _words()
VISIBLE = _size  # a View reads no word from here on

# What is hidden. First come the solver's last answers, which `forget_solved` clears if the rules change.
SOLVED = _words(MAX_PLAYERS)
SOLVED_LEFT = _words(MAX_PLAYERS)
HANDS, HANDS_TWINS = _cards(MAX_PLAYERS)
SNAPSHOT_WORDS = _size  # all that a replay shows
STOCK = _words(CARD_BYTES)
FULL_STOCK = _words(CARD_BYTES)  # the deck in order, as each game starts from it
CARD_STREAM = _words()
SHUFFLE_STREAM = _words()
NEXT_PLACE = _words()  # where chance will pick the next card of the stock, and that card: see `peek`
NEXT_CARD = _words()
STOCK_IN_ORDER = _words()  # the pile was turned over: the next card is the last byte
STACKED_SIZE = _words()  # cards that must come off the stock next, the last byte first
STACKED = _words(CARD_BYTES)
IS_LENT = _words()  # in a retelling, the mover's hand has guessed cards, from which nothing may follow
SEAT_STREAMS = _words(MAX_PLAYERS)

# How the game ended.
OUTCOME = _words()  # its place among the outcomes of the game
WINNER = _words()  # -1 for nobody
HAND_POINTS = _words(MAX_PLAYERS)
NET_POINTS = _words(MAX_PLAYERS)
SCORED = _words(MAX_PLAYERS)  # what the game adds to each seat's score in a match

# Who plays. Each strategy has a binding: a function for each phase, then RESET and SELF.
STRATEGY_AT = _words(MAX_PLAYERS)
BINDING_WORDS = 10
BINDINGS = _words(MAX_PLAYERS * BINDING_WORDS)
FUEL = _words()  # turns until the engine pauses, so that it can be stopped
LOG = _words()  # the address of the next recorded move, or 0
HISTORY_ROOM = _words()  # the moves that fit at HISTORY, or 0 if none are kept
SNAPSHOTS = _words()  # where the game is copied to with the next recorded move, or 0

# The solver's work space: the table as the search has it, and the best one found.
WORK_SIZE = _words()
WORK_CARDS = _words(MAX_MELDS)
WORK_STANDS = _words(MAX_MELDS)
WORK_OPEN = _words(MAX_MELDS)
PLAN_SIZE = _words()
PLAN_CARDS = _words(MAX_MELDS)
PLAN_STANDS = _words(MAX_MELDS)
PLAN_LEFT, PLAN_TWINS = _cards()
PLAN_COST = _words()
PLAN_FLOOR = _words()  # the search ends at the first plan that costs no more than this
PLAN_FOR_TURN = _words()  # obey the rules of a turn, and prize going out
PLAN_STEPS = _words()  # with two decks, how many more the search may take
PLAN_NEEDS_MELD = _words()

own_hidden_words: Callable[[int], int] = _reserve(64)

# Roll-outs: the imagined hands and stock, and the totals so far.
IS_IMAGINED = _words()  # so only the game's result is wanted
PLACE_CARDS, PLACE_TWINS = _cards(MAX_PLAYERS + 1)
PLACE_ROOM = _words(MAX_PLAYERS + 1)
PLACE_POOL = _words(MAX_PLAYERS + 1)
ROLLOUT_WINS = _words()
ROLLOUT_NET = _words()
NOTES = _words()  # the address of the sample games' notes
NOTES_END = _words()
SAMPLED_RULES = _words()  # a hash of the rules of those games
LESSONS = _words()  # the address of what `clues` needs to learn from them, or 0
APPEALS = _words()  # the address of each card's appeal to each place, or 0
SHAPES = _words(MAX_PLAYERS)  # a byte for each part of the shape that a seat's hand should have

# A batch of units, each a game or a match.
DEAL_KEY = _words()
SHUFFLE_KEY = _words()
SEATING_KEY = _words()
PLAYER_KEY = _words()
DUPLICATE = _words()
UNIT = _words()
STOP_UNIT = _words()
MATCH_CAP = _words()  # 0 outside a match
MATCH_IS_FIXED = _words()
GAME_IN_MATCH = _words()
GROUP = _words()  # the units of a group share their cards
CHAIRS = _words(MAX_PLAYERS)  # the strategy in each chair, clockwise
FIRST_CHAIR = _words()  # the chair of seat 0
TOTALS = _words(MAX_PLAYERS)  # match scores by strategy
FIRST_TOTALS = _words(MAX_PLAYERS)  # and those that each match starts from
GIVEN, GIVEN_TWINS = _cards(MAX_PLAYERS)  # by strategy, the cards that it is dealt in a match's first game
GIVEN_UPCARD = _words()
GIVEN_CUT = _words()
ALL_GIVEN, ALL_GIVEN_TWINS = _cards()
STARTS = _words()  # the address of a table that says where in a match each unit's one game is, or 0
PAUSE_EACH_GAME = _words()
PAUSE_AFTER_GAME = _words()
GAME_LOG = _words()  # LOG as this game began
LOG_LIMIT = _words()  # a game that begins at or below this address cannot overrun the log
RESULTS = _words()  # the address of the next game's result
RESULTS_LIMIT = _words()
MATCH_RESULTS = _words()

# With WIDE_LOG, each meld as it was first put down. These are public, and a part of the history.
FIRST_CARDS = _words(MAX_MELDS)
FIRST_STANDS = _words(MAX_MELDS)

GAME_WORDS = _size
#: A block may go on with a word for each move from the upcard on. A View reads them through `seen_by`.
HISTORY = _words(2**17)

SHUFFLE, TURN_OVER, BLOCK = map(OPTIONS["stock_out"].choices.index, ("shuffle", "turn_over", "block"))
ACES_LOW, ACES_EITHER, ACES_WRAP = map(OPTIONS["aces"].choices.index, ("low", "either", "wrap"))

# The phases that the games share. Those from `own_phase` follow them, up to OVER.
START, DRAW, PLAY, DISCARD = range(4)
OVER = BINDING_WORDS - 2
BETWEEN_GAMES = OVER + 1
_free_phases = list(range(DISCARD + 1, OVER))


def own_phase() -> int:
    """The number for a decision that only one game has."""
    if not _free_phases:
        raise ValueError("The games have more phases than a binding has room for. Raise BINDING_WORDS.")
    return _free_phases.pop(0)


# A binding's words after those of the phases, and the two values that are no function.
RESET, SELF = OVER, OVER + 1
INTERPRETED, SKIPPED = 0, 1

# The reply to `play`. The PLAY_ words hold the rest.
STOP, PUT_MELD, PUT_LAY_OFF, DECLARE_RUMMY = range(4)

MATCH_OUTCOMES = ("target", "games", "game_cap")
REACHED_TARGET, PLAYED_ALL_GAMES, REACHED_CAP = range(3)

# The actions that the games share. A game numbers its own from OWN_ACTION up to 15.
DEALT, UPCARD, DREW_STOCK, DREW_DISCARD, MELDED, LAID_OFF, DISCARDED_CARD, RESHUFFLED, OWN_ACTION = range(9)

# Why the engine returned. Below WAITING + OVER, the phase that waits for a reply is added to WAITING.
WAITING = 0
FINISHED, PAUSED, NEW_GAME, BUFFER_FULL, GAME_ENDED = range(OVER, OVER + 5)

# Faults: the rule that a reply broke. The game is left as it was. A game numbers its own down from OWN_FAULT.
BAILED_OUT = -1
PILE_IS_EMPTY = -2
NOT_IN_HAND = -3
JUST_TAKEN = -4
NOT_A_MELD = -5
NO_SUCH_PHASE = -6  # Only a made-up position, or a choice for one, can be in a phase that the game lacks.
NO_SUCH_MELD = -7
DOES_NOT_FIT = -8
NO_MELD_YET = -9
MUST_KEEP_A_CARD = -10
OWN_FAULT = -11

"""Every column of every table, checked against the replayed moves."""

from itertools import groupby, pairwise

from tests.referee.game import Foul, Replay, deal_size, require
from tests.referee.gin import GinReplay
from tests.referee.indian import IndianReplay
from tests.referee.melds import RANKS, face, is_joker, sequences
from tests.referee.rummy500 import Replay500

REFEREES = {"basic": Replay, "gin": GinReplay, "500": Replay500, "indian": IndianReplay}


def check_run(run):
    """Raise `Foul` unless a recorded `Run` keeps every rule."""
    tables = {"games": run.games, "players": run.players, "moves": run.moves}
    match = run.match_rules
    if match is not None:
        tables["matches"] = run.matches
    check_tables(tables, run.rules, duplicate=run.duplicate, match=match)


def check_tables(tables, rules, *, duplicate, match=None):
    """Raise `Foul` unless the tables of a run that starts at game 0 keep every rule.

    `match` has the attributes `target`, `games` and `cap`.
    """
    games = _rows(tables["games"])
    players = rows_by_game(tables["players"])
    moves = rows_by_game(tables["moves"])
    require([game["game"] for game in games] == list(range(len(games))), "games are numbered from 0")
    require(list(players) == list(moves) == list(range(len(games))), "the tables hold the same games")
    for game in games:
        number = game["game"]
        try:
            _check_game(game, players[number], moves[number], rules)
        except Foul as foul:
            raise Foul(f"game {number}: {foul} ({rules})") from None
    seatings = [[row["strategy"] for row in rows] for rows in players.values()]
    require(all(sorted(s) == sorted(set(seatings[0])) for s in seatings), "each player has one seat a game")
    _check_same_cards(games, moves)
    if match is None:
        size = len(seatings[0]) if duplicate else 1
        require(all(game["deal"] == game["game"] // size for game in games), "deals are numbered in order")
        _check_rotation([game["deal"] for game in games], seatings)
    else:
        _check_matches(_rows(tables["matches"]), games, players, seatings, duplicate, match, rules)


def rows_by_game(frame):
    """The rows of each game, as dicts with None for a missing value."""
    groups = [(game, list(rows)) for game, rows in groupby(_rows(frame), lambda row: row["game"])]
    require(len(groups) == len(dict(groups)), "the rows of a game are together")
    return dict(groups)


def _rows(frame):
    names = list(frame.columns)
    return [dict(zip(names, row, strict=True)) for row in frame.to_numpy(object, na_value=None).tolist()]


def _expect(row, **expected):
    for column, value in expected.items():
        require(row[column] == value, f"{column} should be {value!r} in {row}")


def _check_game(game, players, moves, rules):
    labels = [row["strategy"] for row in players]
    replay = REFEREES[rules.game](len(players), rules)
    replay.cut = next((move["cards"] for move in moves if move["action"] == "cut"), None)
    for move in moves:
        try:
            replay.apply(move["turn"], move["seat"], move["action"], move["cards"], move["meld"])
        except Foul as foul:
            raise Foul(f"{foul}, at {move}") from None
        _check_move_columns(move, labels[move["seat"]], replay)
    winner, scored, nets, left = replay.results()
    _expect(
        game,
        n_players=len(players),
        hand_size=deal_size(len(players), rules),
        outcome=replay.outcome,
        winner=None if winner is None else labels[winner],
        winner_seat=winner,
        points=0 if winner is None else scored[winner],
        turns=replay.turn,
        reshuffles=replay.reshuffles,
    )
    for seat, row in enumerate(players):
        _expect(
            row,
            deal=game["deal"],
            seat=seat,
            won=seat == winner,
            points=scored[seat],
            net_points=nets[seat],
            hand_points=left[seat],
        )


def _check_move_columns(move, label, replay):
    cards, hand, rules = (move["cards"] or "").split(), replay.hands[move["seat"]], replay.rules
    rank = suit = None
    if len(cards) == 1:
        rank, suit = (0, None) if is_joker(cards[0]) else (RANKS.index(cards[0][0]) + 1, cards[0][1])
    elif cards and not replay.is_set(cards):
        require(
            "".join(face(card)[0] for card in cards) in sequences(rules.aces), "a run is written in order"
        )
    _expect(
        move,
        strategy=label,
        card_rank=rank,
        card_suit=suit,
        card_points=replay.moved_points(cards),
        held=len(hand),
        held_points=replay.points(hand),
    )


def _check_same_cards(games, moves):
    """Games of one deal take the same cards off the first stock, for as long as both last."""
    longest = {}
    for game in games:
        order = []
        for move in moves[game["game"]]:
            if move["action"] == "reshuffle":
                break
            if move["action"] in ("deal", "upcard", "cut", "draw_stock"):
                order.append(move["cards"])
        short, long = sorted([order, longest.get(game["deal"], [])], key=len)
        require(long[: len(short)] == short, f"game {game['game']} has other cards than its deal")
        longest[game["deal"]] = long


def _check_rotation(units, seatings):
    """Within a deal, or a group of matches, the seatings are different rotations of the first."""
    for unit, pairs in groupby(zip(units, seatings, strict=True), lambda pair: pair[0]):
        seen = [tuple(seating) for _, seating in pairs]
        rotations = {seen[0][shift:] + seen[0][:shift] for shift in range(len(seen[0]))}
        require(len(set(seen)) == len(seen) and set(seen) <= rotations, f"the seats of {unit} do not rotate")


def _check_matches(matches, games, players, seatings, duplicate, match_rules, rules):
    series = [(number, list(rows)) for number, rows in groupby(games, lambda game: game["match"])]
    require([number for number, _ in series] == list(range(len(matches))), "matches are numbered from 0")
    deals = {}
    for match, (number, played) in zip(matches, series, strict=True):
        group = number // len(seatings[0]) if duplicate else number
        _expect(match, match=number, group=group, n_games=len(played))
        for game, following in pairwise(played):
            before, shift = seatings[game["game"]], rules.game != "gin" or game["winner"] is not None
            passed = before[shift:] + before[:shift]
            require(seatings[following["game"]] == passed, f"match {number}: the deal passes to the left")
        for index, game in enumerate(played):
            require(
                deals.setdefault((group, index), game["deal"]) == game["deal"], "a group shares its deals"
            )
        _check_match(match, [players[game["game"]] for game in played], match_rules)
    require(len(set(deals.values())) == len(deals), "every game of a group has a deal of its own")
    _check_rotation([match["group"] for match in matches], [seatings[rows[0]["game"]] for _, rows in series])


def _check_match(match, games, match_rules):
    scores = {row["strategy"]: 0 for row in games[0]}
    outcome = None
    for played, rows in enumerate(games, start=1):
        require(outcome is None, f"match {match['match']} goes on after its end")
        for row in rows:
            _expect(row, match=match["match"], score=scores[row["strategy"]])
            scores[row["strategy"]] += row["points"]
        first, second = sorted(scores.values(), reverse=True)[:2]
        if match_rules.target is not None and first >= match_rules.target and first > second:
            outcome = "target"
        elif played == match_rules.games:
            outcome = "games"
        elif played == match_rules.cap:
            outcome = "game_cap"
    require(outcome is not None, f"match {match['match']} stops before its end")
    _expect(
        match,
        outcome=outcome,
        margin=first - second,
        winner=max(scores, key=scores.get) if first > second else None,
    )

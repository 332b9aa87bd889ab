"""What a replay says: of each move, of its cost if it was reviewed, and of how the game ended."""

from __future__ import annotations

import dataclasses
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from sim.analysis.aim import Aim
from sim.analysis.review.mistakes import move_text
from sim.analysis.stats.intervals import Estimate
from sim.cards.cards import Card
from sim.engine import layout as at
from sim.errors import InputError
from sim.play.record import Sheet
from sim.rules.rules import Rules, game_of
from sim.runs.replay import Made, Record
from sim.runs.retold import Retold
from sim.runs.run import Run
from sim.strategy.base import Strategy
from sim.strategy.notation import action_text
from sim.text import count


def cards_seen(move: Any, is_own: bool) -> str:
    """The cards of a row of `moves`, or of an event. Others see all but one that is drawn from the stock."""
    return str(move.cards) if pd.notna(move.cards) and (is_own or move.action != "draw_stock") else ""


def action_words(move: Any, rules: Rules, is_own: bool) -> str:
    """What the seat did, in words that follow its name. An event does not say which meld grew."""
    cards, words = cards_seen(move, is_own), game_of(rules).actions[move.action].words
    if move.action == "reshuffle" and not cards:
        return "turns the discard pile over as the new stock"
    on_meld = f" on meld {move.meld}" if hasattr(move, "meld") else ""
    return words.replace(" on meld {meld}", on_meld).format(cards=cards or "a card")


class Verdict(NamedTuple):
    move: int
    seat: int
    #: The seat's chance to win after the move, with its interval.
    chance: list[float]
    #: What the move clearly cost, or else 0.
    loss: float
    words: str


def verdicts(decisions: Sequence[Made], costs: pd.DataFrame, aim: Aim, judge: Strategy) -> dict[int, Verdict]:
    """By move. Several decisions may share one: their mistakes add up, and the last has the chance."""
    found: dict[int, Verdict] = {}
    row: Any
    for (move, view, made), row in zip(decisions, costs.to_dict("records"), strict=True):
        earlier = found.get(move, Verdict(move, view.seat, [], 0, ""))
        chance = Estimate.read(row, "match_win_rate" if aim.is_match else "win_rate")
        loss, better = round(row["loss"] * aim.metric.factor, 1), row["better"]
        if loss > 0 and action_text(better) != better:
            better = "hold back and " * (not isinstance(made, Card)) + move_text(view, Card(better), judge)
        if loss > 0 and row["loss_low"] > 0:
            cost = aim.loss(Estimate.read(row, "loss"), brief=True)
            words = f"To {action_text(row['choice'])} cost {cost}. Better: {better}."
            loss, words = earlier.loss + loss, f"{earlier.words} {words}" if earlier.loss else words
        elif earlier.loss:
            loss, words = earlier.loss, earlier.words
        else:
            unsure = f"Too close to call. Perhaps better: {better}."
            loss, words = 0, unsure if loss > 0 else earlier.words or "No better choice was found."
        found[move] = Verdict(move, view.seat, [round(end, 3) for end in chance], loss, words)
    return found


@dataclasses.dataclass
class Ending:
    """`winner` is a seat, or None where nobody won or it is not known. `scored` is by seat, if known."""

    is_over: bool
    winner: int | None
    scored: Sequence[int] | None
    #: Sentences on who won the game and any match that it ends, and on how the score is made.
    result: list[str]
    reckoning: list[str] = dataclasses.field(default_factory=list)
    #: The game's place in its match.
    facts: list[str] = dataclasses.field(default_factory=list)

    @classmethod
    def of(
        cls, rules: Rules, labels: list[str], outcome: str, winner: int, scored: list[int], held: list[int]
    ) -> Ending:
        """From all the facts. The `winner` of a game that nobody won is -1."""
        game, name, points = game_of(rules), labels[winner], scored[winner]
        ending = game.endings[outcome]
        best = "highest score," if game.all_score else "lowest hand and scores"
        nobody = "The highest score is shared." if game.all_score else "Nobody scores."
        verdict = f"{name} has the {best} {points}." if winner >= 0 else nobody
        result = [ending.sentence.format(winner=name, points=points, verdict=verdict)]
        if winner < 0 or game.reckoning:
            parts = map(game.reckoning, labels, scored, held) if game.reckoning and any(held) else ()
            return cls(True, None if winner < 0 else winner, scored, result, list(filter(None, parts)))
        own, others = held[winner], [left for seat, left in enumerate(held) if seat != winner]
        terms = [f"({left} − {own})" if own else str(left) for left in others]
        total = sum(others) - own * len(others)
        steps = " + ".join(terms) if len(terms) > 1 else terms[0].strip("()")
        steps += f" = {total}" * (steps != str(total))
        extra = f", {ending.bonus(rules)}, makes {points}" if ending.bonus else ""
        hands = ", ".join(f"{label} has {left}" for label, left in zip(labels, held, strict=True))
        reckoning = [f"Points left in hand: {hands}.", f"The score: {steps}{extra}."]
        return cls(True, winner, scored, result, reckoning)

    @classmethod
    def of_run(cls, run: Run, record: Record) -> Ending:
        game, players = record.games.iloc[0], record.players
        labels, scored, held = (players[name].tolist() for name in ("strategy", "points", "hand_points"))
        winner = -1 if pd.isna(game["winner_seat"]) else int(game["winner_seat"])
        self = cls.of(run.rules, labels, game["outcome"], winner, scored, held)
        if rules := run.match_rules:
            before, match = int(game["deal"]) % rules.cap, run.read("matches", int(game["game"])).iloc[0]
            length = f" of {rules.games}" if rules.games else ""
            target = f", to {rules.target} points" if rules.target else ""
            self.facts = [f"match {game['match']}{target}", f"games before this one: {before}{length}"]
            if match["n_games"] == before + 1:
                scores = dict(zip(labels, self.scores_after(players["score"].tolist()), strict=True))
                standing = ", ".join(f"{one} has {score}" for one, score in Counter(scores).most_common())
                result = f"{match['winner']} wins it" if isinstance(match["winner"], str) else "it is a tie"
                self.result.append(f"The match is over after {count(before + 1)}, and {result}: {standing}.")
        return self

    @classmethod
    def of_record(cls, sheet: Sheet, retold: Retold) -> Ending:
        """It says only what does not depend on a hidden card."""
        game, words, names = retold.game, retold.block.words, sheet.names
        told, line = sheet.result or ({}, 0)
        seats, all_score = range(game.n_players), game_of(sheet.rules).all_score
        said = [told.get(seat, 0) for seat in seats] if told else None
        is_void = words[at.WINNER] < 0 and sheet.rules.stalemate == "void" and not all_score
        if not game.is_over:
            self = cls(False, None, None, [f"The record stops here, with {names[game.seat]} to move."])
        elif not retold.is_cut_short and (
            retold.is_all_known or is_void or game.outcome in game_of(sheet.rules).open_endings
        ):
            held = words[at.HAND_POINTS : at.HAND_POINTS + game.n_players].tolist()
            self = cls.of(sheet.rules, names, game.outcome or "", words[at.WINNER], list(game.points), held)
        else:
            sizes, best = game.view().hand_sizes, [seat for seat in told if told[seat] == max(told.values())]
            is_out = 0 in sizes and not (retold.is_cut_short or all_score)
            winner = sizes.index(0) if is_out else best[0] if len(best) == 1 else None
            wins = "The game is over" if winner is None else f"{names[winner]} wins"
            score = "." if winner is None or said is None else f", and scores {said[winner]}."
            unknown = " The score is not known, since not all the cards are." * (said is None)
            self = cls(True, winner, said, [wins + score + unknown])
        if told and (list(self.scored or ()) != said or not (all_score or self.winner in told)):
            raise InputError(f"line {line}: the result does not agree with the moves. {self.result[0]}")
        self.facts = [f"in a match to {sheet.target} points"] * bool(sheet.target)
        return self

    def scores_after(self, before: Sequence[int]) -> list[int]:
        return [score + (self.scored[seat] if self.scored else 0) for seat, score in enumerate(before)]

    def winners(self, n_players: int) -> list[int] | None:
        """1 for the winner's seat and 0 for each other, if that is known."""
        is_known = self.is_over and (self.winner, self.scored) != (None, None)
        return [int(seat == self.winner) for seat in range(n_players)] if is_known else None

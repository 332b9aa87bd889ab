"""How a replayed game ended, in words. Of a record, it says only what does not depend on a hidden card."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sim.engine import layout as at
from sim.errors import InputError
from sim.rules.rules import Rules, game_of
from sim.text import count

if TYPE_CHECKING:
    from sim.play.record import Sheet
    from sim.runs.replay import Record
    from sim.runs.retold import Retold
    from sim.runs.run import Run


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
        cls,
        rules: Rules,
        labels: Sequence[str],
        outcome: str,
        winner: int,
        scored: Sequence[int],
        held: Sequence[int],
    ) -> Ending:
        """From all the facts. The `winner` of a game that nobody won is -1."""
        game, name, points = game_of(rules), labels[winner], scored[winner]
        ending = game.endings[outcome]
        verdict = f"{name} has the lowest hand and scores {points}." if winner >= 0 else "Nobody scores."
        if game.all_score:
            verdict = (
                f"{name} has the highest score, {points}." if winner >= 0 else "The highest score is shared."
            )
        result = [ending.sentence.format(winner=name, points=points, verdict=verdict)]
        if winner < 0 or game.reckoning:
            reckoning = game.reckoning(labels, scored, held) if game.reckoning and any(held) else []
            return cls(True, None if winner < 0 else winner, scored, result, reckoning)
        own, others = held[winner], [left for seat, left in enumerate(held) if seat != winner]
        terms = [f"({left} − {own})" if own else str(left) for left in others]
        total = sum(others) - own * len(others)
        steps = " + ".join(terms) if len(terms) > 1 else terms[0].strip("()")
        steps += f" = {total}" * (steps != str(total))
        extra = f", {ending.bonus(rules)}, makes {points}" if ending.bonus else ""
        hands = ", ".join(f"{label} has {left}" for label, left in zip(labels, held, strict=True))
        return cls(
            True, winner, scored, result, [f"Points left in hand: {hands}.", f"The score: {steps}{extra}."]
        )

    @classmethod
    def of_run(cls, run: Run, record: Record) -> Ending:
        game, players = record.games.iloc[0], record.players
        labels, winner = (
            list(map(str, players["strategy"])),
            int(record.games["winner_seat"].fillna(-1).iloc[0]),
        )
        self = cls.of(
            run.rules,
            labels,
            game["outcome"],
            winner,
            players["points"].tolist(),
            players["hand_points"].tolist(),
        )
        if rules := run.match_rules:
            before, match = int(game["deal"]) % rules.cap, run.read("matches", int(game["game"])).iloc[0]
            length = f" of {rules.games}" if rules.games else ""
            target = f", to {rules.target} points" if rules.target else ""
            self.facts = [f"match {game['match']}{target}", f"games before this one: {before}{length}"]
            if match["n_games"] == before + 1:
                scores = dict(zip(labels, self.scores_after(players["score"].tolist()), strict=True))
                standing = ", ".join(
                    f"{one} has {scores[one]}" for one in sorted(scores, key=lambda one: -scores[one])
                )
                result = f"{match['winner']} wins it" if isinstance(match["winner"], str) else "it is a tie"
                self.result.append(f"The match is over after {count(before + 1)}, and {result}: {standing}.")
        return self

    @classmethod
    def of_record(cls, sheet: Sheet, retold: Retold) -> Ending:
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

"""A person's game or match against bots, in the terminal. Its record is written after every move."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import os
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sim.analysis.aim import Aim
from sim.analysis.equity import check_reach, equity_of
from sim.analysis.positions.advice import DEFAULT_STRATEGY, what_if
from sim.analysis.positions.beliefs import beliefs
from sim.analysis.result import listed
from sim.errors import InputError, whole_number
from sim.folders import as_path, check_output_folder, write_files
from sim.loading.names import builtins, resolve, resolve_lineup
from sim.play.game import Game
from sim.play.record import Sheet, read_sheet, text_of
from sim.report.forms import as_drawn
from sim.report.replay.stepper import read_game
from sim.report.replay.words import action_words
from sim.rules.rules import game_of, title
from sim.runs.plan import Options
from sim.strategy.base import Strategy
from sim.strategy.notation import action_text, arranged, choice_text
from sim.strategy.program import Program
from sim.strategy.setup import ends_match
from sim.strategy.view import View
from sim.text import count, one_line, paragraph

_YOU = "Player"
_HELP = (
    "Type a choice, or enough of its first words: stock, take, meld 7h 8h 9h, lay off 5d, or a card to "
    "discard it. hint ranks your choices, cards shows what the others may hold, and quit keeps the game."
)
#: The imagined games for each choice, in the review at the end.
_REVIEW_GAMES = 300
_COSTLIEST, _HINTS = 3, 5
_COMMENT = re.compile(r'(?m)^(?:"[^"\n]*"|[^#\n])*+(#.*)')
_COLOURS = {"♣": 32, "♦": 33, "♥": 31, "♠": 34}


def _say(words: str = "") -> None:
    """Cards are drawn with their suits, and on a terminal in colour."""
    lines = (line if "  " in line else paragraph(line) for line in words.split("\n"))
    drawn = as_drawn("\n".join(lines)).replace("\ufe0e", "")
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        drawn = re.sub(r"\w+([♣♦♥♠])", lambda card: f"\033[1;{_COLOURS[card[1]]}m{card[0]}\033[0m", drawn)
    print(drawn)


class Sitting:
    """`sheet` has the players and scores of the game that is on, which is the folder's `number`th."""

    def __init__(
        self, folder: Path, number: int, sheet: Sheet, bots: dict[str, Strategy], typed: Sequence[str]
    ) -> None:
        self._folder, self._number, self._bots, self._typed = folder, number, bots, typed
        self._deal(sheet)

    @classmethod
    def begin(
        cls,
        names: Sequence[str],
        target: int | None = None,
        seat: int = 0,
        out: str | None = None,
        **shared: Any,
    ) -> Sitting:
        options, bots = Options(**shared), resolve_lineup(names)
        check_reach(target)
        if _YOU in bots:
            raise InputError(f"No opponent can be called {_YOU!r}. Rename its class.")
        folders = (Path(f"rummy-game-{number}") for number in itertools.count(1))
        folder = check_output_folder(next(one for one in folders if not one.exists()) if out is None else out)
        order = np.roll([_YOU, *bots], whole_number("--seat", seat, 0, len(bots))).tolist()
        sheet = Sheet(options.rules, order, {}, [], [0] * len(order), target, seed=options.seed)
        return cls(folder, 1, sheet, bots, names)

    @classmethod
    def resume(cls, path: str, names: Sequence[str]) -> Sitting:
        """The game is dealt again from its seed, and the person's choices are made again."""
        folder = as_path(path).parent if as_path(path).is_file() else as_path(path)
        numbers = [int(one.stem[5:]) for one in folder.glob("game-*.txt") if one.stem[5:].isdecimal()]
        if not numbers:
            raise InputError(f"{path!r} has no game-1.txt or its like. Give a folder that 'play' wrote.")
        record = text_of(folder / f"game-{max(numbers)}.txt")
        sheet = read_sheet(record)
        if sheet.seed is None or _YOU not in sheet.names:
            raise InputError(f"This record has no seed, or no player {_YOU!r}, so 'play' did not write it.")
        seat = sheet.names.index(_YOU)
        labels = [*sheet.names[seat + 1 :], *sheet.names[:seat]]
        # Only a built-in is ever made from a saved name, so a record cannot make us run anything.
        own = [name for one in labels if (name := one.partition("#")[0]) in builtins()]
        if list(bots := resolve_lineup(names or own)) != labels:
            raise InputError(f"This game was against {listed(labels)}. Name them again, as you did then.")
        sitting = cls(folder, max(numbers), sheet, bots, names)
        sitting._notes = "".join(f"{note}\n" for note in _COMMENT.findall(record))
        with contextlib.suppress(InputError):  # The records then differ.
            for choice in read_game(record)._choices():
                sitting._game.step(choice)
        if not sitting._record().startswith(str(dataclasses.replace(sheet, result=None)).rstrip("\n")):
            raise InputError("The opponents now play otherwise than in the record, so it cannot go on.")
        return sitting

    def _deal(self, sheet: Sheet) -> None:
        self._sheet, self._seat, self._n_told = sheet, sheet.names.index(_YOU), game_of(sheet.rules).n_shown
        #: The comments that the person has added to this game's record.
        self._notes = ""
        players = {name: self._bots.get(name) for name in sheet.names}
        self._game = Game(
            players, rules=sheet.rules, seed=sheet.seed, scores=sheet.scores, target=sheet.target
        )
        # A program would take imagined games for real ones.
        self._imagined = [
            resolve(DEFAULT_STRATEGY) if bot is None or isinstance(bot, Program) else bot
            for bot in players.values()
        ]

    def _record(self) -> str:
        return str(dataclasses.replace(self._game.replay()._sheet(self._seat), seed=self._sheet.seed))

    def _keep(self) -> Path:
        path = self._folder / f"game-{self._number}.txt"
        write_files({path: (self._notes + self._record()).encode()})
        return path

    def play(self) -> None:
        sheet = self._sheet
        match = f", in a match to {sheet.target:,}" if sheet.target else ""
        _say(f"{title(sheet.rules)} against {listed(list(map(one_line, self._bots)))}{match}. {_HELP}")
        try:
            while self._play_game():
                pass
        except (KeyboardInterrupt, EOFError) as stop:
            command = shlex.join(["rummy-sim", "play", *self._typed, "--resume", str(self._folder)])
            print(f"\nThe record is in {self._keep()}. To go on: {command}")
            if isinstance(stop, KeyboardInterrupt):
                raise
        finally:
            self._game.close()

    def _play_game(self) -> bool:
        """Says whether another follows."""
        game, sheet = self._game, self._sheet
        shown = [f"The {one.action} is {one.cards}." for one in game.view().history[: self._n_told]]
        _say(f"\nGame {self._number}. {' '.join(shown)}")
        while not game.is_over:
            self._keep()
            self._tell_news()
            self._show(game.view())
            self._ask()
        path = self._keep()
        self._tell_news()
        ending = game.replay()._ending
        _say("\n".join(map(one_line, [*ending.reckoning, *ending.result])))
        scores = ending.scores_after(sheet.scores)
        if any(event.seat == self._seat for event in game.view().history[game_of(sheet.rules).n_shown :]):
            self._review(path, scores)
        if not sheet.target:
            return False
        standing = (f"{one_line(name)} {score}" for name, score in zip(sheet.names, scores, strict=True))
        _say(f"Scores: {', '.join(standing)}.")
        if ends_match(scores, sheet.target):
            winner = sheet.names[scores.index(max(scores))]
            _say("You win the match." if winner == _YOU else f"{one_line(winner)} wins the match.")
            return False
        names, scores = (np.roll(values, -game.deal_passes).tolist() for values in (sheet.names, scores))
        game.close()
        self._deal(dataclasses.replace(sheet, names=names, scores=scores, seed=(sheet.seed or 0) + 1))
        self._number += 1
        return True

    def _tell_news(self) -> None:
        events = self._game.view(self._seat).history
        for seat, moves in itertools.groupby(events[self._n_told :], lambda event: event.seat):
            news = [one for one in moves if seat != self._seat or one.action in ("draw_stock", "reshuffle")]
            words = listed([action_words(one, self._sheet.rules, seat == self._seat) for one in news])
            if seat != self._seat:
                _say(f"{one_line(self._sheet.names[seat])} {words}.")
            elif news:
                _say(f"You {re.sub(r'(draw|shuffle|turn)s', lambda verb: verb[1], words)}.")
        self._n_told = len(events)

    def _show(self, view: View) -> None:
        game, others = game_of(view.rules), []
        for seat, name in enumerate(self._sheet.names):
            if seat != view.seat:
                known = f" (with {view.known[seat]})" * bool(view.known[seat])
                others.append(f"{one_line(name)} {count(view.hand_sizes[seat], 'card')}{known}")
        melds, rest = arranged(view)
        hand = "  ".join([*(f"[{meld}]" for meld in melds), " ".join(map(str, sorted(rest)))])
        rows = {"others": ", ".join(others), "stock": count(view.stock_size, "card")}
        rows |= {"pile": " ".join(map(str, view.discard_pile)) + " (top)" if view.discard_pile else "empty"}
        rows |= dict([game.progress(view)]) | {"hand": hand}
        _say("\n".join(["", *(f"  {name:<9}{value}" for name, value in rows.items())]))

    def _ask(self) -> None:
        game, view = self._game, self._game.view()
        texts = [choice_text(view, choice) for choice in game.choices]
        options = [text for text in texts if action_text(text) == text]
        _say(f"Turn {view.turn}: {', or '.join(options + ['discard a card'] * (options != texts))}?")
        opponents = [*self._imagined[view.seat + 1 :], *self._imagined[: view.seat]]
        while True:
            typed = input("> ").strip()
            if (word := typed.lower()) in ("quit", "exit"):
                raise EOFError
            if word == "hint":
                advice = what_if(view, opponents=opponents, seed=self._sheet.seed)
                _say(str(dataclasses.replace(advice, table=advice.table.head(_HINTS))))
            elif word == "cards":
                _say(str(beliefs(view, opponents=opponents)))
            elif word in ("", "?", "help"):
                _say(_HELP)
            else:
                try:
                    return game.step(typed)
                except InputError as slip:
                    _say(one_line(slip))

    def _review(self, path: Path, scores: list[int]) -> None:
        sheet, seat = self._sheet, self._seat
        _say("\nReviewing your decisions...")
        replay = read_game(path).reviewed(opponents=self._imagined, n_games=_REVIEW_GAMES, seed=sheet.seed)
        costs, aim = replay.costs, Aim.of(None, sheet.target, sheet.rules)
        factor, unit = aim.metric.factor, aim.metric.unit or "percentage points"
        if aim.is_match:
            lineup = [resolve(DEFAULT_STRATEGY), *self._imagined[seat + 1 :], *self._imagined[:seat]]
            equity = equity_of(
                lineup, aim.target, None, Options(rules=sheet.rules), _REVIEW_GAMES * len(costs)
            )
            before, after = factor * equity.chance(np.roll([sheet.scores, scores], -seat, axis=1))
            story = f"your chance to win a match to {aim.target:,} went from {before:.0f}% to {after:.0f}%"
        else:
            before, after = (costs["net_points"] + costs["loss"]).iloc[0], self._game.net_points[seat]
            story = f"your hand was worth {before:+z.0f} net points, and you made {after:+}"
        lost = max(factor * costs["loss"].sum(), 0)
        doubt = factor / 2 * np.linalg.norm(costs["loss_high"] - costs["loss_low"])
        luck = after - before + lost
        _say(
            f"With {DEFAULT_STRATEGY}'s play, {story}. Your decisions cost {lost:.0f} {unit} (give or take "
            f"{doubt:.0f}), and luck {'gave' if luck >= 0 else 'cost'} you {abs(luck):.0f}."
        )
        worst = costs[costs["loss"] > 0].nlargest(_COSTLIEST, "loss")
        _say("The costliest decisions, with 95% intervals:" if len(worst) else "No better choice was found.")
        for row in worst.to_dict("records"):
            loss, low, high = (factor * row[end] for end in ("loss", "loss_low", "loss_high"))
            made, better = action_text(row["choice"]), action_text(row["better"])
            advice = f"{'Better' if low > 0 else 'Perhaps better'}: {better}"
            _say(f"Turn {row['turn']}: to {made} cost {loss:.1f} ({low:z.1f} to {high:.1f}). {advice}.")
        print(f"The record is in {path}, and the reviewed page in {replay.save(path.with_suffix('.html'))}")

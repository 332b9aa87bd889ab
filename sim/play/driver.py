"""The one loop that asks Python for a move: it calls interpreted methods, and explains a fault.

Compiled code reports no errors. When it bails out, or makes an illegal choice, that game is played again with
that strategy interpreted, which either raises the user's own error or gives the right game.
"""

import sys
import traceback
from collections.abc import Callable, Sequence
from types import FrameType
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from sim.engine import layout as at
from sim.errors import StrategyError, shown
from sim.games import ENCODERS, METHOD_AT, PHASE_OF
from sim.games.common import encode_nothing
from sim.native import K
from sim.native.memory import Block
from sim.rules.rules import Rules
from sim.rules.spec import Variant, WrongReply
from sim.strategy.base import Strategy
from sim.strategy.moves import broken_rule
from sim.strategy.program import LINKS, Links, ProgramError
from sim.strategy.state.code import is_our_file, is_users_file
from sim.strategy.state.copies import Copier
from sim.strategy.view import View

if TYPE_CHECKING:
    from sim.compiler import NativeSeat

T = TypeVar("T")


class Seat:
    """One strategy at the table: its compiled functions, and its instance for the interpreter."""

    def __init__(self, strategy: Strategy, compile: bool, variant: Variant, may_share: bool = True) -> None:
        self._methods = variant.game.methods
        self._relied_on = variant.game.relied_on
        self.native: NativeSeat | None = None
        if compile:
            from sim.compiler import compile_strategy

            self.native = compile_strategy(strategy, variant).seat()
        self.copier = Copier(strategy, may_share)
        self._class = type(strategy)
        self._greets = getattr(strategy.start_game, "__func__", None) is not Strategy.start_game
        #: Whether any method is interpreted, as last bound.
        self.interprets = False
        #: The inherited methods that run natively beside interpreted ones, as last bound.
        self.defaults: frozenset[str] = frozenset()
        self.instance: Any = None

    @property
    def is_native(self) -> bool:
        """Whether every method has compiled code."""
        return self.native is not None and len(self.native.methods) == len(self._methods)

    @property
    def needs_history(self) -> bool:
        """Whether it may read `view.history` when it runs as natively as it can."""
        return self.native is None or self.native.reads_history or not self.is_native

    def bind(self, words: memoryview, number: int, natively: bool = True) -> None:
        """Writes the binding of strategy `number`. Unless `natively`, every method is interpreted."""
        native = self.native if natively else None
        compiled = native.methods if native else {}
        functions = {name: compiled.get(name, at.INTERPRETED) for name in self._methods}
        if not self._greets:
            functions["start_game"] = at.SKIPPED
        binding = at.BINDINGS + number * at.BINDING_WORDS
        for phase in range(at.OVER):
            words[binding + phase] = at.INTERPRETED
        for name, function in functions.items():
            words[binding + PHASE_OF[name]] = function
        words[binding + at.RESET] = native.reset if native else 0
        words[binding + at.SELF] = native.self_at if native else 0
        self.interprets = at.INTERPRETED in functions.values()
        self.defaults = frozenset([*compiled, *self._relied_on] if compiled else ())

    def has_replaced_a_default(self) -> bool:
        """Whether the instance has, during this game, put a method of its own in place of a native one."""
        return type(self.instance) is not self._class or not self.defaults.isdisjoint(self.instance.__dict__)


class Driver:
    """The strategies of one block, for one thread. They are known by their number in `labels`.

    A number that `seats` lacks is played by the caller. Games without a `seed` are imagined ones.
    `heading` begins the message of a StrategyError. The block must be one `with_history`.
    """

    def __init__(
        self,
        block: Block,
        rules: Rules,
        labels: Sequence[str],
        seats: dict[int, Seat],
        seed: int | None = None,
        heading: str = "Strategy {label!r} failed in {place}.\n",
    ) -> None:
        self.block, self.words, self.seats = block, block.words, seats
        self._rules, self._labels, self._seed, self._heading = rules, labels, seed, heading
        self._by_number = [seats.get(number) for number in range(len(labels))]
        self._methods = METHOD_AT[self.words[at.GAME]]
        self._encoders = [ENCODERS.get(name, encode_nothing) for name in self._methods]
        self._shared_value_changed = False
        #: The processes of the strategies that are other programs.
        self.links = Links()
        is_read = None in self._by_number or any(seat.needs_history for seat in seats.values())
        #: HISTORY_ROOM, unless a strategy has fallen back.
        self.history_room = len(self.words) - at.HISTORY if is_read else 0
        for number in range(len(labels)):
            self.words[at.BINDINGS + number * at.BINDING_WORDS + at.START] = at.SKIPPED
        self.bind()

    @property
    def mover(self) -> int:
        """The number of the strategy whose move it is."""
        return self.words[at.STRATEGY_AT + self.words[at.SEAT]]

    def bind(self) -> None:
        """Lets every strategy run as natively as it can."""
        for number, seat in self.seats.items():
            seat.bind(self.words, number)
        self.words[at.PAUSE_EACH_GAME] = any(seat.interprets for seat in self.seats.values())
        self.words[at.HISTORY_ROOM] = self.history_room
        self.has_fallen_back = False

    def fall_back(self) -> None:
        """Interprets the mover until `bind`. After a negative status, call this and play the game again."""
        self.seats[self.mover].bind(self.words, self.mover, natively=False)
        self.words[at.PAUSE_EACH_GAME] = self.has_fallen_back = True
        self.keep_history()

    def keep_history(self) -> None:
        """Until `bind`, whether or not a strategy reads it."""
        self.words[at.HISTORY_ROOM] = len(self.words) - at.HISTORY

    def renew_instances(self) -> None:
        """Gives each interpreted strategy the fresh copy with which it starts a game."""
        for seat in self._by_number:
            if seat and seat.interprets:
                seat.instance = seat.copier.fresh()

    def begin_game(self) -> None:
        """Follows the status NEW_GAME. A strategy that fell back in the last game is compiled again."""
        if self.has_fallen_back:
            self.bind()
            self.restart_game()
        else:
            self.renew_instances()

    def restart_game(self) -> None:
        """Deals the current game again, and resets the strategies."""
        while K.restart_game(self.block.at) < 0:
            self.fall_back()
        self.renew_instances()

    def answer(self, status: int, resume: Callable[[int, int], int]) -> int:
        """Answers for interpreted methods while the engine waits for one, and returns its next status.

        `resume(game, reply)` gives the engine a reply and plays on. It returns a fault or a status.
        """
        links = self.links
        if at.WAITING <= status < at.FINISHED:
            links.block, outer = self.block, LINKS.set(links)
            try:
                status = self._ask(status, resume)
            finally:
                LINKS.reset(outer)
        if links.open:
            links.tell_ending(self._rules)
        return status

    def _ask(self, status: int, resume: Callable[[int, int], int]) -> int:
        # Local names are quicker, and this loop runs for every interpreted decision.
        words, game, seats = self.words, self.block.at, self._by_number
        references, strategy_at, seat_word = sys.getrefcount, at.STRATEGY_AT, at.SEAT
        waiting, finished, methods, encoders = at.WAITING, at.FINISHED, self._methods, self._encoders
        view = View(self.block, self._rules)
        unkept = references(view)
        while seat := seats[words[strategy_at + words[seat_word]]]:
            phase = status - waiting
            try:
                choice = getattr(seat.instance, methods[phase])(view)
            except (Exception, SystemExit) as error:
                return self._raised(seat, phase, error)
            except KeyboardInterrupt as interrupt:
                *_, (frame, _) = traceback.walk_tb(interrupt.__traceback__)
                if found := whereabouts(frame):
                    interrupt.add_note(", in ".join(found))
                raise
            try:
                reply = encoders[phase](view, choice)
            except WrongReply as wanted:
                self._fail(phase, f"returned {shown(choice)}, but must return {wanted}.")
            if references(view) > unkept:  # The strategy kept it, so it must not show what happens next.
                view._detach()
                view = View(self.block, self._rules)
            if seat.defaults and seat.has_replaced_a_default():
                seat.bind(words, self.mover, natively=False)
            status = resume(game, reply)
            if not waiting <= status < finished:
                if status < at.BAILED_OUT and self._waits_for_a_method():
                    rule = broken_rule(status, choice, view)
                    self._fail(phase, f"made an illegal choice, {choice!r}. {rule}")
                break
        return status

    def _waits_for_a_method(self) -> bool:
        """Whether an interpreted method is due, as it still is when the engine has refused its reply."""
        phase, binding = self.words[at.PHASE], at.BINDINGS + at.BINDING_WORDS * self.mover
        return phase < at.OVER and self.mover in self.seats and self.words[binding + phase] == at.INTERPRETED

    def _raised(self, seat: Seat, phase: int, error: BaseException) -> int:
        """A write to a shared, read-only array is no fault: the game is played again with a copy."""
        if type(error).__name__ == "BdbQuit":  # The user left the debugger.
            raise error
        if self.check_shared_values() or seat.copier.stop_sharing():
            return at.BAILED_OUT
        if isinstance(error, ProgramError):
            self._fail(phase, f"got no choice. {error}")
        self._fail(phase, f"raised {type(error).__name__}: {error}", error)

    def check_shared_values(self) -> bool:
        """Whether a strategy has changed a large value that its games share. Each game then gets a copy."""
        changed = [seat.copier.stop_sharing() for seat in self.seats.values() if seat.copier.tampered()]
        self._shared_value_changed |= bool(changed)
        return bool(changed)

    def independently(self, play: Callable[[], T]) -> T:
        """The result of `play`, which is repeated if one of its games changed a value that the others saw."""
        while True:
            self._shared_value_changed = False
            try:
                result = play()
            except StrategyError:
                if not (self.check_shared_values() or self._shared_value_changed):
                    raise
                self.bind()
            else:
                if not (self.check_shared_values() or self._shared_value_changed):
                    return result

    def _game_and_match(self) -> tuple[int | None, int | None]:
        words = self.words
        if self._seed is None:
            return None, None
        return (words[at.GAME_IN_MATCH], words[at.UNIT]) if words[at.MATCH_CAP] else (words[at.UNIT], None)

    def _in_words(self, template: str) -> str:
        """Fills in the mover's `label`, and a `place` such as "game 3, turn 5 (seed 1)"."""
        game, match = self._game_and_match()
        of_match = "" if match is None else f" of match {match}"
        place = f"game {game}{of_match}, turn {self.words[at.TURN]} (seed {self._seed})"
        return template.format(
            label=self._labels[self.mover], place="an imagined game" if game is None else place
        )

    def _fail(self, phase: int, what: str, cause: BaseException | None = None) -> NoReturn:
        label, (game, match) = self._labels[self.mover], self._game_and_match()
        view = View(self.block, self._rules)
        message = f"{self._in_words(self._heading)}{self._methods[phase]}() {what}\n{view!r}"
        raise StrategyError(message, label, self._seed, game, self.words[at.TURN], match) from cause


def whereabouts(innermost: FrameType) -> tuple[str, str] | None:
    """The strategy, game and turn that a thread is in, and the line; None if it is in no strategy.

    After Ctrl-C, that names an endless loop.
    """
    lines = []
    for frame, line in traceback.walk_stack(innermost):
        code, file = frame.f_code, frame.f_code.co_filename
        if not is_our_file(file):
            lines.append((is_users_file(file), f"{code.co_name}() at {file}, line {line}."))
        elif code is Driver._ask.__code__ and lines:
            turn = frame.f_locals["self"]._in_words("Strategy {label!r} was stopped in {place}")
            return turn, max(lines, key=lambda each: each[0])[1]
    return None

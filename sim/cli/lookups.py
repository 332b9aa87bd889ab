"""The commands `strategies`, `rules` and `check`."""

import inspect
from typing import Annotated

import typer

from sim.cli.console import wrapped
from sim.cli.options import HandSize, RulePairs, RulesFile, Seed, read_rules, whole


def strategies() -> None:
    """List the built-in strategies and their parameters."""
    from sim.loading.labels import value_text
    from sim.loading.names import builtins
    from sim.strategy.parameters import REQUIRED, parameters

    for name, cls in builtins().items():
        defaults = [
            f"{key}={'...' if value is REQUIRED else value_text(value)}"
            for key, value in parameters(cls).items()
        ]
        heading = f"{name}({', '.join(defaults)})" if defaults else name
        print(wrapped(heading, " " * (len(name) + 1)).lstrip())
        if summary := inspect.cleandoc(cls.__doc__ or "").partition("\n\n")[0]:
            print(wrapped(summary, "    "))
    print("\nName your own as file.py:Class. Parameters go in brackets: 'name(x=1, y=2)'.")


def rules(hand_size: HandSize = None, rule: RulePairs = None, rules: RulesFile = None) -> None:
    """Print the rules in force, in plain words.

    \b
      rummy-sim rules --rule aces=either --rule jokers=2
    """
    print(read_rules(rules, rule, hand_size).describe())


def check(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The strategy, as file.py:Class.")],
    games: Annotated[int | None, whole("--games", 1, "Games to play. Default: 3,000, fewer if slow.")] = None,
    seed: Seed = None,
    hand_size: HandSize = None,
    rule: RulePairs = None,
    rules: RulesFile = None,
) -> None:
    """Test a strategy: is it legal, does it compile, how fast?

    Plays it at every player count, compiled and interpreted. The exit code is 1 if it makes an illegal
    choice, raises an exception, or does not play the same games each time.

    \b
      rummy-sim check mine.py:KeepPairs
    """
    in_force = read_rules(rules, rule, hand_size)
    from sim.analysis.check import check_strategy

    result = check_strategy(name, n_games=games, seed=seed, rules=in_force)
    print(result)
    if not result.ok:
        raise typer.Exit(1)

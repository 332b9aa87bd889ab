"""The rules in force, in plain words."""

from __future__ import annotations

import textwrap

from sim.rules.rules import Rules, changed_options, game_of

_WIDTH = 79


def title(rules: Rules) -> str:
    """The game and the options that were changed, as in ``Gin Rummy with knock_limit=5``."""
    changes = [f"{name}={getattr(rules, name)}" for name in changed_options(rules) if name != "game"]
    return game_of(rules).title + (f" with {', '.join(changes)}" if changes else "")


def describe(rules: Rules) -> str:
    """The title, then a paragraph for each part of the game."""
    paragraphs = [
        textwrap.fill(
            text,
            _WIDTH,
            initial_indent=f"{topic + ':':<13}",
            subsequent_indent=" " * 13,
            break_on_hyphens=False,
        )
        for topic, text in sections(rules).items()
    ]
    return "\n".join([textwrap.fill(title(rules), _WIDTH), "", *paragraphs])


def sections(rules: Rules) -> dict[str, str]:
    """The sentences on each part of the game, by topic."""
    return game_of(rules).sections(rules)

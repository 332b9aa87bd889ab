"""A rule: when these conditions hold, make this choice. It can be said in words, and as code."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sim.analysis.result import listed
from sim.games.common import TERMS, card_features
from sim.rules.spec import Feature, GameSpec, Remedy

#: Features of the card that a remedy would discard. Their `choice` is that card.
OF_BETTER = card_features("better", "choice", "the card that this picks")
_CODE_WIDTH = 80


@dataclass(frozen=True)
class Condition:
    feature: Feature
    #: ==, !=, <=, >= or >.
    operator: str
    value: bool | int | float | str
    #: Whether the feature is sometimes None, which no bound takes in.
    has_gaps: bool = False

    @property
    def on_better(self) -> bool:
        return self.feature in OF_BETTER

    @property
    def code(self) -> str:
        code = self.feature.code.replace("choice", "better") if self.on_better else self.feature.code
        if isinstance(self.value, bool):
            if self.value:
                return code
            denied, is_test = re.subn(r"^([\w.]+) in ", r"\1 not in ", code)
            return denied if is_test else f"not {code}"
        if self.feature.own and isinstance(self.value, str):
            code = f"str({code})"
        if self.has_gaps and self.operator not in ("==", "!="):
            return f"{code} is not None and {code} {self.operator} {self.value!r}"
        return f"{code} {self.operator} {self.value!r}"

    def words(self, upper: Condition | None = None) -> str:
        """What it says of its subject. With `upper`, this is the lower end of a range."""
        feature, operator = self.feature, self.operator
        value = feature.value_words.get(self.value, str(self.value))
        if isinstance(self.value, bool):
            return feature.verb.replace("{}", value.lower()) if self.value or feature.own else feature.denial
        if upper:
            value += f" to {feature.value_words.get(upper.value, upper.value)}"
        elif operator in ("<=", ">="):
            value += f" {feature.ends[operator == '>=']}"
        elif operator == ">":
            value = f"more than {value}"
        words = (feature.denial if operator == "!=" else feature.verb).replace("{}", value)
        if value == "1":
            return re.sub(r"(card|joker|point)s\b", r"\1", words, count=1)
        return words.replace("0 ", "no ") if value == "0" else words


@dataclass(frozen=True)
class Rule:
    remedy: Remedy
    conditions: tuple[Condition, ...] = ()
    #: The remedy's escort, if that is followed too, and then always.
    escort: Remedy | None = None

    @property
    def kind(self) -> str:
        return self.remedy.kind

    @property
    def words(self) -> str:
        """Such as "When the top discard would make or extend a meld and is a heart, take it"."""
        when = _clause([one for one in self.conditions if not one.on_better])
        provided = _clause([one for one in self.conditions if one.on_better])
        action = self.remedy.words + (f", if {provided}" if provided else "")
        if "would discard" in when:
            action = f"instead {action}"
        if when.startswith("the top discard"):
            action = action.replace("the top discard", "it")
        if self.escort:
            action += f", and {self.escort.words}"
        start = f"When {when}, {action}" if when else action if provided else f"Always {action}"
        return f"{start[0].upper()}{start[1:]}. {self.remedy.how}".rstrip(". ")

    @property
    def code(self) -> str:
        """Lines for the end of a method, in which `choice` is what the strategy would have returned."""
        note = f"# It needs the lines that review.code has in `{self.escort.kind}`.\n" if self.escort else ""
        return note + self._lines("return")

    def lines_for(self, kind: str) -> str:
        """Lines that change `choice` in this kind of decision, if the rule bears on it."""
        if self.escort and kind == self.escort.kind:
            return Rule(self.escort).lines_for(kind)
        return self._lines("choice =") if kind == self.kind else ""

    def _lines(self, verb: str) -> str:
        result, lines = self.remedy.code, []
        if any(one.on_better for one in self.conditions):
            result, lines = "better", [f"better = {result}"]
        if not self.conditions:
            return f"{verb} {result}"
        tests = " and ".join(one.code for one in self.conditions)
        if len(tests) > _CODE_WIDTH and len(self.conditions) > 1:
            tests = "(\n    " + "\n    and ".join(one.code for one in self.conditions) + "\n)"
        return "\n".join([*lines, f"if {tests}:", textwrap.indent(f"{verb} {result}", "    ")])


def _clause(conditions: Sequence[Condition]) -> str:
    """The conditions in words, each subject named once."""
    lower = {one.feature: one for one in conditions if one.operator == ">="}
    upper = {one.feature: one for one in conditions if one.operator == "<=" and one.feature in lower}
    said: dict[str, list[str]] = {}
    for one in conditions:
        if one is not upper.get(one.feature):
            words = one.words(upper.get(one.feature) if one.operator == ">=" else None)
            said.setdefault(one.feature.subject, []).append(words)
    parts = [f"{subject} {listed(verbs)}".strip() for subject, verbs in said.items()]
    return ", and ".join(parts) if len(conditions) > 2 else " and ".join(parts)


def glossary(sentences: Iterable[str]) -> str:
    """Explains the terms that some rules use."""
    text = " ".join(sentences)
    return " ".join(meaning for pattern, meaning in TERMS.items() if re.search(pattern, text))


def class_code(rules: Sequence[Rule], base: str, game: GameSpec) -> str:
    """A subclass of `base` that follows the rules. A later one has the last word."""
    lines = ["import strategies\n\n"] if base.startswith("strategies.") else []
    if any(one.feature.own for rule in rules for one in rule.conditions):
        lines.append("# `features` is the dict that the review was given.")
    lines.append(f"class Fixed{base.removeprefix('strategies.')}({base}):")
    for kind, decision in game.decisions.items():
        body = []
        for rule in (one for one in rules if one.lines_for(kind)):
            body += [f"# {line}" for line in textwrap.wrap(f"{rule.words}.", _CODE_WIDTH)]
            body += rule.lines_for(kind).splitlines()
        if body:
            body = [f"choice = super().{decision.method}(view)", *body, "return choice"]
            lines += [f"    def {decision.method}(self, view):", *(f"        {line}" for line in body), ""]
    return "\n".join(lines).rstrip() if rules else ""

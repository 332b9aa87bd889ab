"""The built-in strategies. They use only what `sim` exports."""

from .basic import Counter, Defensive, Greedy, HighCard, Hoarder, Random
from .expert import Expert
from .five_hundred_expert import FiveHundredExpert
from .gin import GinBaseline, GinExpert, GinSeeker
from .indian_expert import IndianExpert
from .master import Master
from .search import Search

__all__ = [
    "Counter",
    "Defensive",
    "Expert",
    "FiveHundredExpert",
    "GinBaseline",
    "GinExpert",
    "GinSeeker",
    "Greedy",
    "HighCard",
    "Hoarder",
    "IndianExpert",
    "Master",
    "Random",
    "Search",
]

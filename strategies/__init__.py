"""The built-in strategies. They use only what `sim` exports."""

from .basic import Greedy, HighCard, Random
from .expert import Expert
from .five_hundred_expert import FiveHundredExpert
from .gin import GinBaseline, GinSeeker
from .gin_expert import GinExpert
from .hoarder import Hoarder
from .indian_expert import IndianExpert
from .master import Master
from .search import Search
from .watchful import Counter, Defensive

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

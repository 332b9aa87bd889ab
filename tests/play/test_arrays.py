import subprocess
import sys

SCRIPT = """
import time, psutil, sim
from sim.play import arrays

def held():
    return psutil.Process().memory_info().rss

arrays._KEEP_SECONDS = 0.2
sim.simulate(["greedy"] * 2, 10, seed=1).moves
before = held()
moves = sim.simulate(["greedy"] * 2, 100_000, seed=1).moves
size = moves.memory_usage().sum()
assert held() > before + size / 2
time.sleep(0.5)
del moves
while held() > before + size / 2:
    time.sleep(0.05)
"""


def test_the_memory_of_a_deleted_table_goes_back_to_the_system():
    subprocess.run([sys.executable, "-c", SCRIPT], check=True, timeout=60)

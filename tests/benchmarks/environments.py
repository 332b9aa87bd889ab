"""Steps a second of `vector_env` and `env`, beside RLCard's gin rummy, all with random legal actions.

python -m tests.benchmarks.environments
"""

import random
import statistics
import time

import rlcard

import sim

SECONDS = 0.2


def rate(step):
    """`step` gives its seconds and its steps. Choosing the actions is off the clock on both sides."""
    seconds = steps = 0
    while seconds < SECONDS:
        spent, made = step()
        seconds, steps = seconds + spent, steps + made
    return steps / seconds


def theirs():
    table, chance = rlcard.make("gin-rummy", config={"seed": 1}), random.Random(1)
    state, _ = table.reset()

    def step():
        nonlocal state
        action = chance.choice(list(state["legal_actions"]))
        began = time.perf_counter()
        state, _ = table.step(action)
        if table.is_over():
            state, _ = table.reset()
        return time.perf_counter() - began, 1

    return step


def ours(n_envs, rules):
    """A step is one action of the agent, with all that its opponent then does. A reset is no step."""
    tables = sim.vector_env(n_envs, "greedy", rules=rules)
    tables.reset(seed=1)

    def step():
        actions = tables.action_space.sample()
        began = time.perf_counter()
        ended = tables.step(actions)[2]
        return time.perf_counter() - began, n_envs - ended.sum()

    return step


if __name__ == "__main__":
    peer = theirs()
    for n_envs, rules in ((1, "gin"), (64, "gin"), (256, "gin"), (1024, "gin"), (256, "basic")):
        own = ours(n_envs, rules)
        pairs = [(rate(own), rate(peer)) for _ in range(9)]
        a, b = map(statistics.median, zip(*pairs, strict=True))
        print(f"{n_envs} of {rules}: {a:,.0f} steps/s, {a / b:.0f} times RLCard's {b:,.0f}")

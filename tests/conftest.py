import gc
import os

# Charts are drawn without a screen, here and in the processes that tests start.
os.environ["MPLBACKEND"] = "Agg"
# As in the command line: the compiler makes many objects that last.
gc.set_threshold(50_000)


def pytest_configure(config):
    """Builds the engine once, before any test or worker can race to."""
    from sim.native.library import engine

    engine()

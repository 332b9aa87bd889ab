"""The locks under which strategies are loaded and compiled.

A forked child has only the thread that forked, so a lock that another thread held would never be released.
A fork therefore waits for both.
"""

import os
import threading

#: LLVM's one context is not safe to share between threads, and nor is the compiler's memory of translations.
COMPILING = threading.RLock()
#: A strategy's file may play games as it loads, so this is taken before the other.
LOADING = threading.RLock()

if hasattr(os, "register_at_fork"):
    for _lock in (COMPILING, LOADING):  # Before a fork, the last to be registered is called first.
        os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)

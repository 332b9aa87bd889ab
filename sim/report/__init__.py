"""All that is drawn: charts, HTML forms, the replay and the study.

Lower packages import only this module, for `.plot()`, `.replay()` and `_repr_html_`. `__init__.pyi` lists
the names, and each is imported on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

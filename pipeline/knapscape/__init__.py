"""knapscape: instances that tell solvers apart, their worst cases, and a benchmark of constraint handling.

The names in `__init__.pyi` are the public API. Everything below the package is internal.
"""

import lazy_loader

# Names are imported at first use, because the command line and every Ray worker import this package.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

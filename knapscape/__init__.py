"""knapscape: instances that tell solvers apart, and a benchmark of constraint handling.

The code lives in the package `pipeline`, which gives the same objects under the same names.
"""

from typing import TYPE_CHECKING

import pipeline

if TYPE_CHECKING:
    from pipeline import *  # noqa: F403

__all__ = pipeline.__all__
__getattr__, __dir__ = pipeline.__getattr__, pipeline.__dir__

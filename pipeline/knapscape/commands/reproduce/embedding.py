"""Figure 4 of the first paper: the instances of every method in one UMAP plane."""

from collections.abc import Mapping
from importlib.util import find_spec

import numpy as np
from matplotlib.figure import Figure

from knapscape.reporting.page import Page
from knapscape.reporting.style import panels, sample

# Below 4,096 points in all, UMAP finds neighbours exactly and has far less to compile.
_PER_METHOD = 800
_NEIGHBOURS = 15


def embedding_figure(features: Mapping[str, np.ndarray]) -> Figure:
    """A panel per method, its instances over all the others. `features` are [instances, 8] by method."""
    from sklearn.preprocessing import scale
    from umap import UMAP

    samples = [values[sample(len(values), _PER_METHOD)] for values in features.values()]
    # The compatible layout is that of umap-learn 0.5, the release at the time of the paper.
    projection = UMAP(_NEIGHBOURS, random_state=0, n_jobs=1, compatibility_layout=True)
    plane = projection.fit_transform(scale(np.concatenate(samples)))
    owner = np.repeat(np.arange(len(samples)), [len(values) for values in samples])
    figure, axes = panels(1, len(features), 2.5, sharex=True, sharey=True)
    for index, (panel, method) in enumerate(zip(axes, features, strict=True)):
        for points, colour in ((plane, "#d5dae1"), (plane[owner == index], "#0072B2")):
            panel.scatter(points[:, 0], points[:, 1], 3, colour, linewidths=0, rasterized=True)
        panel.set(title=method, xticks=[], yticks=[], xlabel="UMAP 1")
    axes[0].set_ylabel("UMAP 2")
    return figure


def add_embedding(page: Page, features: Mapping[str, np.ndarray], is_miniature: bool) -> None:
    """The figure, or the reason why it is missing."""
    if is_miniature:
        page.paragraph(
            "Figure 4 is drawn only for searches as long as the paper's, since its library, UMAP, takes "
            "longer to compile than a miniature takes to run."
        )
    elif find_spec("umap") is None:
        page.paragraph(
            "Figure 4 needs umap-learn, which is knapscape's optional extra “umap”. "
            "Run “pip install umap-learn”, then “knapscape report” on this folder."
        )
    elif sum(map(len, features.values())) <= _NEIGHBOURS:
        page.paragraph("There are too few instances for the UMAP picture of Figure 4.")
    else:
        caption = (
            f"Figure 4: a UMAP projection of the standardised features of up to {_PER_METHOD} instances per "
            "method, drawn at random. Each panel shows one method in blue over the others in grey."
        )
        page.figure("novelty-figure-4", embedding_figure(features), caption)

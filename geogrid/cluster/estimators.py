"""The two default methods as scikit-learn estimators."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from geogrid.base.arrays import Floats, Ints, centroids, floats
from geogrid.base.errors import require
from geogrid.base.limits import MAX_DIMENSIONS
from geogrid.solvers.balanced.compact import compact_clusters
from geogrid.solvers.checks import checked_weights
from geogrid.solvers.density.default import ndgc

if not TYPE_CHECKING:
    require("sklearn", "sklearn", "An estimator")

from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

# A new point takes the label of the nearest fitted point, if it is within twice the distance from
# that point to its own fifth neighbour.
_NEIGHBOUR = 5


class _OnAxes(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Features beyond those that a method takes are reduced to their principal components."""

    def _fit_axes(
        self, X: ArrayLike, sample_weight: Any, least: int, most: int
    ) -> tuple[Floats, Floats | None]:
        X = floats(validate_data(self, X, dtype=np.float64))
        weight = None
        if sample_weight is not None:
            weight = floats(sample_weight)
            weight = weight if weight.ndim else np.full(len(X), weight)
            checked_weights(weight, len(X))
        self.axes_ = np.eye(X.shape[1], max(X.shape[1], least))
        if X.shape[1] > most:
            axes = np.linalg.eigh(np.cov(X.T, aweights=weight, ddof=0))[1][:, -most:]
            # An eigenvector's sign is left to rounding, and would mirror the labels.
            self.axes_ = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(most)])
        return X, weight

    def _on_axes(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return floats(validate_data(self, X, dtype=np.float64, reset=False) @ self.axes_)


class NDGC(_OnAxes):
    """Clusters by density, with no parameter to guess: `ndgc` as an estimator.

    More than six features are reduced to six principal components.

    Parameters
    ----------
    cell_size, min_weight
        As for `ndgc`.

    Attributes
    ----------
    labels_ : numpy.ndarray
        0 is the heaviest cluster, and -1 is noise.

    Examples
    --------
    >>> random = np.random.default_rng(0)
    >>> X = np.vstack([random.normal(0, 1, (300, 2)), random.normal(8, 1, (200, 2))])
    >>> NDGC().fit(X).predict([[0, 0], [8, 8], [50, 50]])
    array([ 0,  1, -1])
    """

    def __init__(self, cell_size: float | None = None, *, min_weight: float = 0.0) -> None:
        self.cell_size, self.min_weight = cell_size, min_weight

    def fit(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of X."""
        X, weight = self._fit_axes(X, sample_weight, 1, MAX_DIMENSIONS)
        self.points_ = X @ self.axes_
        self.labels_ = ndgc(
            self.points_, cell_size=self.cell_size, weights=weight, min_weight=self.min_weight
        )
        return self

    def predict(self, X: ArrayLike) -> Ints:
        """The label of the nearest fitted point; or -1 where that is far, for its own spacing."""
        X = self._on_axes(X)
        distinct, first = np.unique(self.points_, axis=0, return_index=True)
        distance, nearest = (tree := KDTree(distinct)).query(X)
        spacing = tree.query(distinct[nearest], [min(_NEIGHBOUR + 1, len(distinct))])[0][:, 0]
        return np.where(distance <= 2 * spacing + 1e-9, self.labels_[first[nearest]], -1)


class EvenClusters(_OnAxes):
    """Compact clusters of equal weight: `even_compact` as an estimator.

    More than two features are reduced to two principal components.

    Parameters
    ----------
    n_clusters : int

    Attributes
    ----------
    labels_ : numpy.ndarray
    cluster_centers_ : numpy.ndarray
        The weighted mean of each cluster's rows.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(120, 2))
    >>> np.bincount(EvenClusters(n_clusters=4).fit(X).predict(X))
    array([30, 30, 30, 30])
    """

    def __init__(self, n_clusters: int = 8) -> None:
        self.n_clusters = n_clusters

    def fit(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of X."""
        X, weight = self._fit_axes(X, sample_weight, 2, 2)
        if len(X) == 1 != self.n_clusters:
            raise ValueError("Several clusters cannot be made of 1 sample.")
        plane = X @ self.axes_
        cells, self.diagram_ = compact_clusters(plane, self.n_clusters, weight)
        weight = np.ones(len(X)) if weight is None else weight
        centres = centroids(cells, X, weight, int(self.n_clusters))
        # Numbered along the first feature, so that equal clusters get equal labels.
        order = np.lexsort(centres.T[::-1])
        self.cluster_centers_, self.cell_labels_ = centres[order], np.argsort(order)
        self.labels_ = self.cell_labels_[cells]
        # A point that fills a cluster alone has no cell of the diagram.
        apart = np.flatnonzero(self.diagram_.label(plane) != cells)
        self.apart_ = plane[apart], self.labels_[apart]
        return self

    def predict(self, X: ArrayLike) -> Ints:
        """The convex cluster that each row lies in."""
        X = self._on_axes(X)
        labels, (points, own) = self.cell_labels_[self.diagram_.label(X)], self.apart_
        if len(points):
            distance, nearest = KDTree(points).query(X)
            labels = np.where(distance < 1e-9, own[nearest], labels)
        return labels

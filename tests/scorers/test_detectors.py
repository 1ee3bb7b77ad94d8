import pickle

import numpy as np
import pytest
from pyod.models import hbos
from pyod.models.copod import COPOD
from pyod.models.ecod import ECOD
from pyod.models.hbos import HBOS
from pyod.models.iforest import IForest
from pyod.models.knn import KNN
from pyod.models.lof import LOF
from pyod.models.pca import PCA
from pyod.models.qmcd import QMCD
from sklearn.covariance import EllipticEnvelope
from sklearn.ensemble import IsolationForest
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ocq


class DistanceFromMean:
    """Rises for outliers, under the name that scikit-learn uses for the opposite."""

    def fit(self, rows):
        self.mean = rows.mean(axis=0)

    def score_samples(self, rows):
        return np.linalg.norm(rows - self.mean, axis=1)


@pytest.mark.parametrize(
    "detector",
    [
        IsolationForest(n_estimators=15),
        LocalOutlierFactor(novelty=True),
        EllipticEnvelope(support_fraction=1),
        GaussianMixture(),
        IForest(n_estimators=15),
        KNN(),
        LOF(),
        PCA(),
        HBOS(),
        make_pipeline(StandardScaler(copy=False), KNN()),
        DistanceFromMean(),
    ],
    ids=lambda detector: type(detector).__name__,
)
def test_the_answer_is_never_inverted(detector, mixture, monkeypatch):
    # Compiling this loop takes far longer than running it as plain Python.
    monkeypatch.setattr(hbos, "_calculate_outlier_scores", hbos._calculate_outlier_scores.py_func)
    positives, sample = mixture(0.2, m=200, shift=5)
    untouched = pickle.dumps((detector, positives, sample))
    reference = pickle.loads(pickle.dumps(ocq.fit(positives, scorer=ocq.as_scorer(detector))))
    assert ocq.quantify(reference, sample, method="pat").estimate == pytest.approx(0.2, abs=0.05)
    assert pickle.dumps((detector, positives, sample)) == untouched


@pytest.mark.parametrize("detector", [ECOD(), COPOD()])
def test_a_detector_that_looks_at_the_batch_is_refused(detector, mixture):
    with pytest.raises(ValueError, match="depends on the other rows"):
        ocq.as_scorer(detector)(mixture(1, m=3000)[0])


def test_a_detector_that_ranks_worse_than_chance_is_refused(mixture):
    positives, sample = mixture(0.5, m=100, shift=2)
    oddness = QMCD().fit(positives).decision_function
    # It takes very far rows for the typical ones and nearer rows for the odd ones.
    assert oddness(positives + 20).max() < np.median(oddness(positives))
    assert np.median(oddness(sample[:200])) < np.median(oddness(sample[200:]))
    with pytest.raises(ValueError, match="worse than chance"):
        ocq.as_scorer(QMCD())(positives)


@pytest.mark.parametrize("name", ["pendigits", "heart", "ionosphere"])
def test_it_is_refused_on_bounded_columns_too(name, real_table):
    table = real_table(name)
    positives = table[table.pop("label") == ocq.datasets.catalogue()["positive"][name]][:100]
    with pytest.raises(ValueError, match="worse than chance"):
        ocq.as_scorer(QMCD())(positives)


def test_a_function_that_looks_at_the_batch_is_refused(mixture):
    def centred_on_the_batch(positives):
        return lambda rows: -np.abs(rows - rows.mean(axis=0)).sum(axis=1)

    with pytest.raises(ValueError, match="depends on the other rows"):
        ocq.fit(mixture(1)[0], scorer=centred_on_the_batch)


def test_an_unseeded_detector_gives_the_same_scores_twice(mixture):
    positives, sample = mixture(0.5)
    scorer = ocq.as_scorer(IsolationForest(n_estimators=5))
    assert np.array_equal(scorer(positives)(sample), scorer(positives)(sample))


def test_misuse_names_the_remedy(mixture):
    with pytest.raises(ValueError, match="novelty=True"):
        ocq.as_scorer(LocalOutlierFactor())
    with pytest.raises(TypeError, match="as_scorer"):
        ocq.fit(mixture(1)[0], scorer=IsolationForest())
    with pytest.raises(TypeError, match="must be a detector"):
        ocq.as_scorer(IsolationForest)

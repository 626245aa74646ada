"""The severity study, training and prediction, on simulated campaigns.

The peer does the same study on the same analysis records: the same rows from `stockwell`, the same
autoencoder and optimiser in PyTorch, and scikit-learn's own grid search.
"""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from benchmarks.measure import Row, best_time, in_command, in_library, in_process
from creepage import open_campaign
from creepage.analysis.cycles import analysis_record
from creepage.analysis.stockwell import PAPER
from creepage.campaign.dataset import labelled
from creepage.campaign.records import Capture
from creepage.campaign.store import Campaign
from creepage.exporting.splits import held_out_coatings
from creepage.prediction.severity import front_ends, paper
from creepage.prediction.severity.methods import REPEATS, USUAL_METHODS
from creepage.prediction.severity.model import SeverityModel
from creepage.prediction.severity.splits import TEST_SHARE
from creepage.prediction.severity.study import evaluate
from creepage.severity import scheme_of

PAPER_METHODS = [name for name in USUAL_METHODS if name.startswith("xst-")]


def rows(scratch: Path) -> Iterator[Row]:
    folder, model = scratch / "campaign", scratch / "model.h5"
    in_process("-m", "app", "demo", "--headless", "--coatings", 275, "--campaign", folder)
    size, options = "550 records", ("severity", "--campaign", folder)
    with open_campaign(folder) as campaign:
        seconds = best_time(lambda: evaluate(campaign, PAPER_METHODS), 1)
        peer, peer_seconds = "", None
        if find_spec("torch") and find_spec("stockwell"):
            import torch  # noqa: F401  Loading it is not counted.

            peer = "stockwell, PyTorch, scikit-learn"
            peer_seconds = best_time(lambda: peer_study(campaign), 1)
        yield Row(
            "The paper's study, 20 splits", "library", size, seconds, None, peer, peer_seconds
        )
        yield in_command("Evaluate six methods, 20 splits", size, "evaluate", *options)
        yield in_command("Train the default model", size, "train", *options, "--model", model)

        row, loaded = labelled(campaign)[0], SeverityModel.load(model)
        pair = campaign.waveform(row.capture), campaign.waveform(row.reference)
        condition = row.capture.voltage_kv, row.capture.temperature_c, row.capture.humidity_pct
        yield in_library(
            "Predict", "1 s record", lambda: loaded.predict(*pair, *condition, simulated=True)
        )
        arguments = ("predict", row.capture.id, "--model", model, "--campaign", folder)
        yield in_command("Predict", "1 s record", *arguments, repeats=3)


def peer_study(campaign: Campaign, repeats: int = REPEATS) -> dict[str, float]:
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.feature_selection import SelectKBest
    from sklearn.model_selection import GridSearchCV, GroupKFold
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.naive_bayes import GaussianNB
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import MinMaxScaler, StandardScaler
    from sklearn.svm import SVC

    records, scheme = labelled(campaign), scheme_of(campaign)
    references = {row.reference.id: row.reference for row in records}
    clean = {id: _peer_magnitudes(campaign, capture) for id, capture in references.items()}
    pictures = np.array(
        [
            front_ends.picture(
                _peer_magnitudes(campaign, r.capture),
                clean[r.reference.id],
                "xst",
                r.capture.voltage_kv,
            )
            for r in records
        ]
    )
    labels = np.array([scheme.classify(row.wash.esdd_mg_cm2) for row in records])
    coatings = np.array([row.wash.coating for row in records])
    grid = {"estimator__C": paper.PENALTIES, "estimator__gamma": paper.GAMMAS}
    scores = []
    for seed in range(repeats):
        held = held_out_coatings(dict(zip(coatings, labels, strict=True)), TEST_SHARE, seed)
        test = np.isin(coatings, list(held))
        scaling = make_pipeline(paper.Leveller(), MinMaxScaler()).fit(
            pictures[~test], labels[~test]
        )
        hidden = _peer_encoded(scaling.transform(pictures).astype(np.float32), ~test)
        selection = make_pipeline(SelectKBest(k=10), StandardScaler())
        X = selection.fit(hidden[~test], labels[~test]).transform(hidden)
        folds = list(GroupKFold(paper.GRID_FOLDS).split(X[~test], groups=coatings[~test]))
        classifiers = (
            GridSearchCV(OneVsRestClassifier(SVC()), grid, cv=folds),
            KNeighborsClassifier(),
            GaussianNB(),
            RandomForestClassifier(),
        )
        scores.append(
            [c.fit(X[~test], labels[~test]).score(X[test], labels[test]) for c in classifiers]
        )
    return dict(zip(PAPER_METHODS, np.mean(scores, axis=0), strict=True))


def _peer_magnitudes(campaign: Campaign, capture: Capture) -> np.ndarray:
    from stockwell import st

    current = analysis_record(campaign.waveform(capture)).current
    milliamperes = (current - current.mean()) * 1e3
    step = len(current) // (front_ends.COLUMNS * front_ends.POINTS_PER_COLUMN)
    # For one row, the package's gamma gives the paper's window.
    rows = [st.st(milliamperes, n, n, n / (PAPER.b * n**PAPER.c)) for n in front_ends.ROWS.tolist()]
    return np.abs(np.vstack(rows)[:, ::step]).astype(np.float32)


def _peer_encoded(pictures: np.ndarray, train: np.ndarray) -> np.ndarray:
    import torch

    ours = paper.SparseAutoencoder()
    every = torch.from_numpy(pictures)
    X, rho = every[train], ours.sparsity
    centred = X - X.mean(0)
    encoder, decoder = (
        torch.nn.Linear(X.shape[1], ours.units),
        torch.nn.Linear(ours.units, X.shape[1]),
    )
    torch.nn.init.constant_(encoder.bias, np.log(rho / (1 - rho)))
    optimiser = torch.optim.LBFGS(
        [*encoder.parameters(), *decoder.parameters()],
        max_iter=ours.epochs,
        history_size=5,
        line_search_fn="strong_wolfe",
    )

    def cost() -> torch.Tensor:
        optimiser.zero_grad()
        hidden = encoder(centred).sigmoid()
        active = hidden.mean(0).clamp(1e-7, 1 - 1e-7)
        divergence = rho * (rho / active).log() + (1 - rho) * ((1 - rho) / (1 - active)).log()
        total = (decoder(hidden).sigmoid() - X).square().sum() / len(X) / 2
        total += ours.l2 / 2 * (encoder.weight.square().sum() + decoder.weight.square().sum())
        total += ours.sparsity_weight * divergence.sum()
        total.backward()
        return total

    optimiser.step(cost)
    return encoder(every - X.mean(0)).sigmoid().detach().double().numpy()

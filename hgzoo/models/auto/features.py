"""Step 1: any features become principal components of unit length."""

import torch
import torch.nn.functional as F
from torch import Tensor

from hgzoo.core import Features, Pattern, SparseMatrix, divisor, row_norms
from hgzoo.core.kernels import offsets_of
from hgzoo.estimators import Solved

MAX_LEVELS = 16  #: A dense column of at most as many whole numbers is taken for a category.
_LIFT = 0.3  # a constant column, so that a row's length survives as an angle


class Counts(Solved):
    """For sparse features: damped values times the inverse document frequency, in unit rows."""

    unit: Tensor  #: Each column's mean magnitude where it is not zero.
    density: Tensor

    def fit(self, x: SparseMatrix) -> None:
        totals, counts = (
            x.T.pattern.row_sums(values) for values in (x.T.values.abs(), (x.T.values != 0).float())
        )
        self.keep(unit=divisor(totals / divisor(counts)), density=(counts + 1) / (x.shape[0] + 1))

    def forward(self, x: Features) -> SparseMatrix:
        if isinstance(x, Tensor):
            rows, columns = x.nonzero().T.contiguous()
            x = SparseMatrix(
                Pattern(offsets_of((x != 0).sum(1)), columns, x.shape[1]), x[rows, columns]
            )
        density, sizes = x.pattern.at_columns(self.density), x.values.abs()
        # A full column is a measurement and stays linear; in a rare one, presence is what counts.
        sizes = (sizes / x.pattern.at_columns(self.unit)) ** density.clamp(min=0.25)
        x = x.with_values(sizes * x.values.sign() * (1 - density.log()))
        return x.with_values(x.values / x.pattern.at_rows(divisor(row_norms(x))))


class Measurements(Solved):
    """For dense features: a category becomes indicators, and any other column is standardised."""

    mean: Tensor
    weight: Tensor  #: One over the standard deviation; 0 for a category.
    columns: Tensor  #: Of each indicator.
    levels: Tensor

    def fit(self, x: Tensor) -> None:
        ordered = x.T.sort().values
        is_new = F.pad(ordered.diff() != 0, (1, 0), value=True)
        is_category = (is_new.sum(1) <= MAX_LEVELS) & (ordered == ordered.round()).all(1)
        columns, places = (is_new & is_category[:, None]).nonzero().T
        spread, mean = torch.std_mean(x.double(), dim=0, correction=0)
        self.keep(mean=mean.float(), weight=(~is_category / divisor(spread)).float())
        self.keep(columns=columns, levels=ordered[columns, places])

    def forward(self, x: Features) -> Tensor:
        x = x.to_dense()
        return torch.cat([(x - self.mean) * self.weight, x[:, self.columns] == self.levels], dim=1)


class Components(Solved):
    """The leading principal components of the weighted features, lifted and of unit length."""

    is_sparse: Tensor
    basis: Tensor
    centre: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.counts, self.measurements = Counts(), Measurements()

    def fit(self, x: Features, dim: int) -> None:
        self.keep(is_sparse=torch.tensor(isinstance(x, SparseMatrix)))
        if isinstance(x, SparseMatrix):
            self.counts.fit(x)
        else:
            self.measurements.fit(x)
        x = self._weighting()(x)

        def centred(basis: Tensor) -> Tensor:
            scores = x @ basis
            return scores.sub_(scores.mean(0))

        # Subspace iteration (Halko, Martinsson and Tropp, 2011), so that x stays sparse.
        basis = torch.randn(x.shape[1], min(dim + dim // 16, x.shape[1]))
        for _ in range(4):
            basis = torch.linalg.qr(x.T @ centred(basis)).Q
        scores = centred(basis)
        variances, turn = torch.linalg.eigh((scores.T @ scores).double() / len(scores))
        basis = basis @ (turn[:, -dim:] / variances[-dim:].sum().clamp(min=1e-6).sqrt()).float()
        self.keep(basis=basis, centre=(x @ basis).mean(0))

    def forward(self, x: Features) -> Tensor:
        scores = self._weighting()(x) @ self.basis - self.centre
        return F.normalize(F.pad(scores, (0, 1), value=_LIFT))

    def _weighting(self) -> Counts | Measurements:
        return self.counts if self.is_sparse else self.measurements

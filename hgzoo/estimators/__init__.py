"""``fit``, ``evaluate``, ``predict``, seeding and saving, written once for every model."""

from hgzoo.estimators.base import Estimator as Estimator
from hgzoo.estimators.batches import MiniBatchEstimator as MiniBatchEstimator
from hgzoo.estimators.closed_form import ClosedFormEstimator as ClosedFormEstimator
from hgzoo.estimators.closed_form import Solved as Solved
from hgzoo.estimators.search_space import Choice as Choice
from hgzoo.estimators.search_space import LogUniform as LogUniform
from hgzoo.estimators.search_space import Uniform as Uniform
from hgzoo.estimators.self_supervised import SelfSupervisedEstimator as SelfSupervisedEstimator
from hgzoo.estimators.standalone import HypergraphNetwork as HypergraphNetwork
from hgzoo.estimators.supervised import JointEstimator as JointEstimator
from hgzoo.estimators.supervised import SupervisedEstimator as SupervisedEstimator
from hgzoo.estimators.trainer import GradientEstimator as GradientEstimator
from hgzoo.nn.training import Epoch as Epoch
from hgzoo.registry.parameters import Count as Count
from hgzoo.registry.parameters import NonNegative as NonNegative
from hgzoo.registry.parameters import Positive as Positive
from hgzoo.registry.parameters import Probability as Probability
from hgzoo.registry.parameters import Real as Real
from hgzoo.registry.parameters import SampleSize as SampleSize
from hgzoo.registry.parameters import Spread as Spread
from hgzoo.registry.parameters import Temperature as Temperature

"""Optuna's tree-structured Parzen estimator (Bergstra et al. 2011), a batch at a time."""

import math

from swarmtext.engine.optimizers.base import Array, Optimizer
from swarmtext.errors import InputError


class TreeParzen(Optimizer):
    """Proposes on the host, one candidate after another, at a cost that grows with the candidates so far."""

    def prepare(self) -> None:
        try:
            import optuna
        except ImportError as error:
            raise InputError("The tpe optimizer needs Optuna: pip install 'swarmtext[optuna]'.") from error
        self.failed = optuna.trial.TrialState.FAIL
        self.space: dict[str, optuna.distributions.BaseDistribution] = {
            str(axis): optuna.distributions.FloatDistribution(0, 1) for axis in range(self.dimensions)
        }
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)  # a new study announces itself
        self.study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=self.seed))
        optuna.logging.set_verbosity(verbosity)
        for point in self.first_population().tolist():
            self.study.enqueue_trial(dict(zip(self.space, point, strict=True)))

    def ask(self) -> Array:
        self.trials = [self.study.ask(self.space) for _ in range(self.population)]
        return self.xp.asarray([[trial.params[axis] for axis in self.space] for trial in self.trials])

    def tell(self, scores: Array) -> None:
        for trial, score in zip(self.trials, scores.tolist(), strict=True):
            if score == -math.inf:
                self.study.tell(trial, state=self.failed)
            else:
                self.study.tell(trial, score)

"""What the two scikit-learn estimators for texts share."""

from pathlib import Path
from typing import Any, Self

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from swarmtext.backends import prediction_backend
from swarmtext.backends.base import Backend
from swarmtext.text.documents import Documents, as_documents


class TextEstimator(BaseEstimator):
    model_: Any
    summary_: dict[str, Any]
    backend: str

    def save(self, path: str | Path) -> None:
        check_is_fitted(self)
        self.model_.save(path, getattr(self, "summary_", None))

    @classmethod
    def from_model(cls, model: Any, summary: dict[str, Any] | None = None) -> Self:
        words = model.analyzer
        estimator = cls(dictionary=words.dictionary or None, stop_words=words.stop_words or None, **model.settings)
        estimator._adopt(model)
        if summary:
            estimator.summary_ = summary
        return estimator

    def _adopt(self, model: Any) -> None:
        self.model_ = model

    def _to_predict(self, X: Any) -> tuple[Documents, Backend]:
        """The backend is the one that the estimator names now."""
        check_is_fitted(self)
        documents = as_documents(X)
        return documents, prediction_backend(self.backend, len(documents), documents.sizes().sum())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

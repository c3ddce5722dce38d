"""How measures and protocols are named for a reader."""

from swarmtext.compare.cells import NESTED, OPTIMISTIC, UNSUPERVISED

PROTOCOLS = {
    UNSUPERVISED: "Clusters against the known classes",
    NESTED: "Nested cross-validation (honest)",
    OPTIMISTIC: "The paper's protocol (optimistic: tuned on the test fold)",
}
_MEASURES = {"nmi": "NMI", "ari": "ARI", "f_measure": "F-measure", "macro_f1": "Macro-F1", "fitness": "Best fitness"}


def measure_title(measure: str) -> str:
    return _MEASURES.get(measure, measure.replace("_", " ").capitalize())


def number(value: float | None) -> str:
    return "-" if value is None else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3f}"

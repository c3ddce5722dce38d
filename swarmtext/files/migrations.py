"""Brings the state of an earlier model format to the current one. Every value here is what that release did."""

from typing import Any

from scipy import sparse

State = dict[str, Any]


def from_format_1(state: State) -> State:
    """Releases 0.1.0 and 0.2.0. Their one flag, `paper`, stood for each choice in preparing a text."""
    if state["kind"] == "topics":
        analyzer, encoder = state["analyzer"], state["encoder"] and _encoder(state["encoder"])
        preparation = {"analyzer": _analyzer(analyzer), "weighting": _weighting(analyzer["paper"]), "encoder": encoder}
        return state | {
            "assigner": state | preparation | {"closeness": None},
            "given_names": [""] * len(state["keywords"]),
            "sizes": (state["class_shares"] * state["documents"]).round().astype(int),
            "baseline": None,
        }
    vectorizer, novelty = state["vectorizer"], state["familiarity"]
    views = {view["name"]: view for view in vectorizer["views"]}
    encoder, reference = views.pop("encoder", None), novelty["reference"]
    scale = {"inverse_temperature": state["sharpness"], "centre": 0.0, "spread": 1.0}
    return state | {
        "vectorizer": {
            "analyzer": _analyzer(vectorizer["analyzer"]),
            "takes_counts": vectorizer["takes_counts"],
            "ngrams": [view | {"weighting": _weighting(view["paper"])} for view in views.values()],
            "encoder": encoder and _encoder(encoder["source"]),
        },
        "svm": {"kind": state["machine"]["method"], **state["machine"]["arrays"]},
        "profiles": state["profiles"] and {"kind": "profiles", **state["profiles"]},
        "scheme": {"several": False, "levels": []},
        "neighbours": {
            "reference": reference,
            "members": sparse.csc_matrix((reference.shape[0], len(state["classes"]))),
        },
        "judge": {"kind": "classes", "scale": scale, "shares": state["class_shares"], "weights": None},
        "novelty": {"least_similarity": novelty["least"], "least_value": None, "typical_value": None},
        "level_inverse_temperatures": [],
        "thresholds": None,
    }


def _analyzer(analyzer: State) -> State:
    segmenter, stop_list = ("jieba", "stopwordsiso") if analyzer["paper"] else ("rjieba", "function words")
    added: State = {"any_script": False, "strips_markup": False, "boilerplate": [], "function_words": []}
    return analyzer | added | {"segmenter": segmenter, "stemmer": "snowball", "stop_list": stop_list}


def _encoder(source: str) -> State:
    return {"source": source, "whole_text": False}


def _weighting(paper: bool) -> State:
    return {"sublinear": not paper, "smooth": not paper}

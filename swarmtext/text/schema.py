"""How a model file stores the preparation of texts."""

from swarmtext.files.schema import ArrayOf, ListOf, OneOf, Struct
from swarmtext.text.encoder import Encoder
from swarmtext.text.stop_words import STOP_LISTS
from swarmtext.text.views import NGRAMS, NgramView, Vectorizer
from swarmtext.text.weighting import TfIdf
from swarmtext.text.words import SEGMENTERS, STEMMERS, Analyzer

ANALYZER = Struct(
    Analyzer,
    dictionary=ListOf(str),
    stop_words=ListOf(str),
    segmenter=SEGMENTERS,
    stemmer=STEMMERS,
    stop_list=STOP_LISTS,
    any_script=bool,
    strips_markup=bool,
    boilerplate=ListOf(int),
    function_words=ListOf(str),
)
WEIGHTING = Struct(TfIdf, sublinear=bool, smooth=bool)
ENCODER = OneOf(Struct(Encoder, source=str, whole_text=bool), None)
_VIEW = Struct(
    NgramView,
    name=tuple(NGRAMS),
    weighting=WEIGHTING,
    keys=ArrayOf("u", "columns of view {}"),
    idf=ArrayOf("f", "columns of view {}"),
    unseen_idf=float,
)
VECTORIZER = Struct(Vectorizer, analyzer=ANALYZER, takes_counts=bool, ngrams=ListOf(_VIEW), encoder=ENCODER)

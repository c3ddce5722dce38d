"""The built-in stop lists."""

from functools import cache

import stopwordsiso

STOP_LISTS = ("function words", "stopwordsiso")
# The segmenter cuts Japanese endings and particles into single letters.
HIRAGANA = tuple(map(chr, range(0x3041, 0x3097)))
# Function words only. The usual English lists also hold words that complaints turn on, such as "bill" and "fire".
_ENGLISH = """
a an the this that these those each every either neither some any all both few many much more most other others
another such own same several no none nor not only
i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself she her hers
herself it its itself they them their theirs themselves one ones someone anyone everyone something anything
everything nothing who whom whose which what whatever when where why how whether
am is are was were be been being have has had having do does did doing done can cannot could may might must shall
should will would get gets got
im ive youre youve hes shes theyre theyve weve thats theres whats isnt arent wasnt werent hasnt havent hadnt dont
doesnt didnt cant couldnt wont wouldnt shouldnt
about above across after against along among around as at before behind below beside between beyond by down during
except for from in into of off on onto out over per since through throughout to toward towards under until up upon
via with within without
and but or so yet if because although though while whereas unless than then thus therefore hence however also
again already always ever never often once still just even very too quite rather almost here there now else etc
please well
"""


@cache
def built_in_stop_words(name: str) -> frozenset[str]:
    """`name` is one of STOP_LISTS, which differ in their English words."""
    english = stopwordsiso.stopwords("en") if name == "stopwordsiso" else _ENGLISH.split()
    return frozenset(english) | stopwordsiso.stopwords("zh")

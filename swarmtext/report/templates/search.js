// Finds a query in the documents. Both are folded as the commands fold texts.
const simplified = new Map([...data.traditional, "ßss", "ςσ"].map((pair) => [pair[0], pair.slice(1)]));
const VARIANT = new RegExp(`[${[...simplified.keys()].join("")}]`, "g");
const DROPPED = /['\u2018\u2019\0\u00ad\u200b-\u200f\u2060\ufeff]/g;
const SPACED = /[\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\d]/u;  // scripts in which a match must start a word
let folded;

function fold(text) {
  const plain = text.normalize("NFKC").toLowerCase().replace(DROPPED, "").replace(/\s{2,}|[^\S ]/g, " ");
  return plain.replace(VARIANT, (old) => simplified.get(old));
}

// Words are one phrase. Quotes, a plus, or a space beside a Chinese character part two phrases that must both occur.
function phrasesOf(query) {
  const parts = fold(query).split(/["“”]| \+ |(?<=\p{L}) ?\+ ?(?=\p{L})|(?<=\p{sc=Han}) | (?=\p{sc=Han})/u);
  return parts.map((part) => part.trim()).filter(Boolean).map((text) => ({ text, isWord: SPACED.test(text[0]) }));
}

function find(text, phrase, from = 0) {
  let at = text.indexOf(phrase.text, from);
  while (at > 0 && phrase.isWord && SPACED.test(text[at - 1])) at = text.indexOf(phrase.text, at + 1);
  return at;
}

function foldedTexts() {
  return folded ??= data.columns.text.map(fold);
}

// The text's nodes, with each match in a mark.
function marked(text, phrases) {
  if (!phrases.length) return [text];
  const places = [], pieces = [], known = new Map();
  let plain = "", last = "", end = 0;
  for (const { 0: letter, index } of text.matchAll(/\P{M}\p{M}*/gu)) {
    if (!known.has(letter)) known.set(letter, fold(letter));
    const own = known.get(letter);
    if (!own || (own === " " && last === " ")) continue;
    plain += last = own;
    while (places.length < plain.length) places.push([index, index + letter.length]);
  }
  const spans = phrases.flatMap((phrase) => {
    const found = [];
    for (let at = find(plain, phrase); at >= 0 && found.length < 200; at = find(plain, phrase, at + 1)) {
      found.push([places[at][0], places[at + phrase.text.length - 1][1]]);
    }
    return found;
  });
  for (const [first, past] of spans.sort(([a], [b]) => a - b)) {
    if (first < end) continue;
    pieces.push(text.slice(end, first), element("mark", {}, text.slice(first, end = past)));
  }
  return [...pieces, text.slice(end)];
}

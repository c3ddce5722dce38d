"use strict";
// Documents reach the page only as text nodes, so nothing in them can become markup.
const MOST_RESULTS = 50, BEFORE_MATCH = 80, RESULT_LENGTH = 300;
const byId = (id) => document.getElementById(id);
const fold = (text) => text.normalize("NFKC").toLowerCase();
const documents = JSON.parse(byId("documents").textContent).map(([topic, text]) => ({ topic, text, folded: fold(text) }));
const dots = [...document.querySelectorAll("#map circle")];  // the first documents, in the same order
const buttons = new Map([...byId("sizes").children].map((button) => [Number(button.dataset.topic), button]));
let chosenTopic = null;

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function resultRow({ topic, text, folded }, words) {
  const start = Math.max(0, Math.min(folded.indexOf(words[0] ?? "") - BEFORE_MATCH, text.length - RESULT_LENGTH));
  const end = start + RESULT_LENGTH;
  const shown = (start ? "…" : "") + text.slice(start, end) + (end < text.length ? "…" : "");
  const pattern = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|");
  const pieces = pattern ? shown.split(new RegExp(`(${pattern})`, "i")) : [shown];
  const name = buttons.get(topic)?.querySelector(".name").cloneNode(true) ?? String(topic);
  return element("tr", element("th", name), element("td", ...pieces.map((piece, i) => (i % 2 ? element("mark", piece) : piece))));
}

function search() {
  const words = fold(byId("query").value).split(/\s+/).filter(Boolean);
  const matches = ({ topic, folded }) => (chosenTopic ?? topic) === topic && words.every((word) => folded.includes(word));
  const found = documents.filter(matches);
  dots.forEach((dot, i) => dot.classList.toggle("faded", !matches(documents[i])));
  buttons.forEach((button, topic) => button.setAttribute("aria-pressed", topic === chosenTopic));
  byId("found").hidden = !words.length && chosenTopic === null;
  byId("count").textContent = byId("found").hidden ? "" : `${found.length.toLocaleString("en")} found` + (chosenTopic === null ? "" : ` in topic ${chosenTopic}`)
    + (found.length > MOST_RESULTS ? `; the first ${MOST_RESULTS} are below` : "");
  byId("results").replaceChildren(...found.slice(0, MOST_RESULTS).map((match) => resultRow(match, words)));
}

byId("query").addEventListener("input", search);
buttons.forEach((button, topic) => button.addEventListener("click", () => {
  chosenTopic = chosenTopic === topic ? null : topic;
  search();
}));
byId("map").addEventListener("pointerover", ({ target }) => {
  const pointed = documents[dots.indexOf(target)];
  byId("pointed").hidden = !pointed;
  if (pointed) byId("pointed").textContent = `Topic ${pointed.topic}: ${pointed.text.slice(0, RESULT_LENGTH)}`;
});
byId("map").addEventListener("pointerleave", () => { byId("pointed").hidden = true; });

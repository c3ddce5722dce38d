{% include "documents.js" %}

let names = recall(data.id) ?? data.topics.map(({ name }) => name);
const nameOf = (topic) => names[topic] || data.topics[topic]?.keywords.slice(0, 3).join(", ");
const captionOf = (topic) => (topic < 0 ? _("Fit no topic") : `${topic} ${nameOf(topic) ?? ""}`);
const numbers = columns.cluster ?? columns.topic;
// The commands merge names that differ only by spaces, case or width.
const keyOf = (topic) => (names[topic] || String(topic)).normalize("NFKC").toLowerCase().replace(/\s/g, "");

const kind = {
  by: "topic",
  header: ["row", "date", "topic", "name", "incident", "text"],
  cells: (at) => [columns.row[at], columns.date?.[at], numbers[at] < 0 ? "" : numbers[at], names[numbers[at]], columns.incident[at] || "", columns.text[at]],
  facts: (at) => [captionOf(numbers[at]), columns.incident[at] && kind.describe("incident", columns.incident[at])],
  describe: (name, value) => (name === "topic" ? captionOf(value) : name === "incident" ? _("Incident {rank}", { rank: String(value) }) : name === "fits" && _("All topics")),
  test: (name) => (name === "fits" ? (at) => columns.topic[at] >= 0 : null),
  highlight(matches) {
    document.querySelectorAll("#map circle").forEach((dot, at) => dot.classList.toggle("faded", !!matches && !matches.has(data.dots[at])));
  },
};

function drawNames() {
  const keys = [...names.keys()].map(keyOf);
  for (const place of document.querySelectorAll("[data-name]")) place.textContent = nameOf(place.dataset.name);
  document.querySelectorAll("#names .typed").forEach((field, topic) => {
    if (field.value.trim() !== names[topic]) field.value = names[topic];
    const others = [...keys.keys()].filter((other) => other !== topic && keys[other] === keys[topic]);
    field.nextSibling.textContent = others.length ? _("Merged with {topics}", { topics: others.join(", ") }) : "";
  });
}

function rename(topics, name) {
  for (const topic of topics) names[topic] = name.trim();
  remember(data.id, names);
  drawNames();
}

on("input", "#names .typed", (field) => rename([field.dataset.topic], field.value));
on("change", "#names .typed", drawList);
on("click", "#merge", () => {
  const boxes = [...document.querySelectorAll("#names :checked")], topics = boxes.map(({ value }) => value);
  if (topics.length > 1) rename(topics, nameOf(topics.find((topic) => names[topic]) ?? topics[0]));
  for (const box of boxes) box.checked = topics.length < 2;
  drawList();
});
on("click", "#save-names", () => saveTable("names.csv", [
  ["cluster", "name", "size", "keywords"],
  ...data.topics.map(({ size, keywords }, topic) => [topic, names[topic], size, keywords.join(" / ")]),
]));
on("pointerover", "#page", (page, { target }) => {
  const at = target.matches("#map circle") ? data.dots[[...page.querySelectorAll("#map circle")].indexOf(target)] : -1;
  byId("pointed").hidden = at < 0;
  if (at >= 0) byId("pointed").textContent = `${captionOf(columns.topic[at])}: ${columns.text[at].slice(0, 300)}`;
});
onOtherTab(data.id, (theirs) => {
  names = theirs;
  drawNames();
});
start(() => {
  drawNames();
  drawList();
  document.querySelector("#months .scroll")?.scrollTo(1e6, 0);  // the latest periods matter most
});

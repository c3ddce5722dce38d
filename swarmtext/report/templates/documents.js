{% include "base.js" %}

{% include "search.js" %}

// The list that every number leads to. Its filters are in the address, so Back and a reload keep them.
// A page supplies `kind`: how to describe a filter and a document, how to group hits, and the columns of a download.
const columns = data.columns, held = columns.text.length;
const AT_ONCE = 25, A_PAGE = 1000;
const [LIKE_FORMULA, HARMLESS] = [new RegExp(`^(?:${data.formula[0]})`), new RegExp(`^'*(?:${data.formula[1]})$`)];
const view = () => new URLSearchParams(location.hash.slice(1));
const pending = new Map();
let found = [];

function saveTable(name, rows) {
  const safe = (cell) => (LIKE_FORMULA.test(cell) && !HARMLESS.test(cell) ? `'${cell}` : cell);
  const lines = rows.map((row) => `${row.map((cell) => `"${safe(String(cell ?? "")).replaceAll('"', '""')}"`)}\r\n`);
  download(name, new Blob(["\ufeff", lines.join("")], { type: "text/csv" }));
}

function linkTo(changes, ...children) {
  const filters = view();
  for (const [name, value] of Object.entries(changes)) value === null ? filters.delete(name) : filters.set(name, value);
  return element("a", { href: `#${filters}`, className: "tag" }, ...children);
}

// A few at a time, so that typing never waits for the list.
function fill(list, documents, make, most = A_PAGE) {
  clearTimeout(pending.get(list.id));
  list.replaceChildren();
  list.scrollTop = 0;
  (function more(first, last) {
    const next = Math.min(first + AT_ONCE, last, documents.length);
    list.append(...documents.slice(first, next).map(make));
    if (next === documents.length) return;
    if (next < last) return void pending.set(list.id, setTimeout(more, 0, next, last));
    const button = element("button", { className: "plain" }, _("Show more ({count} left)", { count: documents.length - next }));
    button.onclick = () => { button.remove(); more(next, next + A_PAGE); };
    list.append(button);
  })(0, most);
}

function documentItem(at, phrases = []) {
  const facts = [_("Row {row}", { row: String(columns.row[at]) }), columns.date?.[at], ...kind.facts(at)];
  return element(
    "li", {},
    element("div", { className: "muted small" }, facts.filter(Boolean).join(" · ")),
    element("div", { className: "whole", dir: "auto" }, ...marked(columns.text[at], phrases)),
  );
}

function matching(filters, phrases) {
  const tests = [...filters].flatMap(([name, value]) => {
    if (name === "from" || name === "to") return (at) => columns.date?.[at] && (name === "to" ? columns.date[at] <= value : columns.date[at] >= value);
    return kind.test?.(name, value) ?? (Object.hasOwn(columns, name) ? (at) => String(columns[name][at]) === value : []);
  });
  if (phrases.length) tests.push((at) => phrases.every((phrase) => find(foldedTexts()[at], phrase) >= 0));
  return tests.length ? [...columns.text.keys()].filter((at) => tests.every((test) => test(at))) : null;
}

function drawList() {
  if (!held) return;
  const filters = view(), phrases = phrasesOf(filters.get("q") ?? ""), matches = matching(filters, phrases);
  const count = (found = matches ?? []).length, hits = new Map();
  if (byId("query").value !== (filters.get("q") ?? "")) byId("query").value = filters.get("q") ?? "";
  byId("found").hidden = !matches;
  byId("count").textContent = !matches ? "" : held === data.total ? _("{count} found", { count })
    : _("{count} found in this page's sample of {held} documents, out of {total}", { count, held, total: data.total });
  const chosen = [...filters].map(([name, value]) => [{ [name]: null }, kind.describe(name, value)]);
  const [low, high] = [filters.get("from"), filters.get("to")];
  if (low) chosen.push([{ from: null, to: null }, high > low ? _("{low} to {high}", { low, high }) : low]);
  byId("filters").replaceChildren(...chosen.filter(([, words]) => words).map(([undo, words]) => linkTo(undo, `${words} ✕`)));
  for (const at of filters.has(kind.by) ? [] : found) hits.set(columns[kind.by][at], (hits.get(columns[kind.by][at]) ?? 0) + 1);
  byId("hits").replaceChildren(...[...hits].sort((a, b) => b[1] - a[1]).map(([value, size]) => (
    linkTo({ [kind.by]: value }, `${kind.describe(kind.by, value)} `, element("b", {}, size.toLocaleString("en")))
  )));
  fill(byId("results"), found, (at) => documentItem(at, phrases));
  kind.highlight?.(matches && new Set(matches));
}

on("click", "a[href^='#']", (link, event) => {
  event.preventDefault();
  if (!held) return;
  history.pushState(null, "", link.getAttribute("href"));
  drawList();
  byId("documents").scrollIntoView();
});
on("input", "#query", ({ value }) => {
  history[history.state?.isTyped ? "replaceState" : "pushState"]({ isTyped: true }, "", linkTo({ q: value || null }).href);
  drawList();
});
on("focusin", "#query", () => setTimeout(foldedTexts));
on("click", "#download", () => saveTable("documents.csv", [kind.header, ...found.map(kind.cells)]));
addEventListener("popstate", drawList);
setTimeout(foldedTexts, 50);

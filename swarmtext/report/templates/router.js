{% include "documents.js" %}

let decided = recall(data.id) ?? {};  // a label for each suspect that has been looked at
const has = (label, name) => (data.several ? label.split("; ").includes(name) : label === name);

const kind = {
  by: "label",
  header: ["file", "row", "date", "label", "predicted", "confidence", "text"],
  cells: (at) => [data.files[columns.file[at]], ...kind.header.slice(1).map((name) => columns[name]?.[at])],
  facts: (at) => [
    data.files.length > 1 && data.files[columns.file[at]],
    kind.describe("label", columns.label[at]),
    `${kind.describe("predicted", columns.predicted[at])} (${percent(columns.confidence[at])})`,
  ],
  describe(name, value) {
    if (name === "label") return _("Labelled {label}", { label: value });
    return name === "predicted" ? _("Routed to {label}", { label: value }) : name === "wrong" && _("The router disagrees");
  },
  test(name, value) {
    if (name === "label" || name === "predicted") return (at) => columns[name][at] === value || has(columns[name][at], value);
    return name === "wrong" ? (at) => columns.label[at] !== columns.predicted[at] : null;
  },
};

function suspectItem(at) {
  const item = documentItem(at), [given, suggested] = [columns.label[at], columns.predicted[at]];
  const field = element("input", { placeholder: _("Another class"), ariaLabel: _("Another class"), oninput: () => decide(field.value.trim()) });
  const buttons = [[suggested, _("Accept {label}", { label: suggested })], [given, _("Keep {label}", { label: given })]].map(([label, words]) => (
    element("button", { className: "plain", value: label, onclick: () => decide(decided[at] === label ? "" : label) }, words)
  ));
  function show() {
    for (const button of buttons) button.ariaPressed = button.value === decided[at];
    if (field !== document.activeElement) field.value = [given, suggested].includes(decided[at]) ? "" : decided[at] ?? "";
  }
  function decide(label) {
    label ? (decided[at] = label) : delete decided[at];
    remember(data.id, decided);
    show();
    countCorrections();
  }
  field.setAttribute("list", "labels");
  item.append(element("div", { className: "choices screen" }, ...buttons, field));
  show();
  return item;
}

const corrected = () => data.suspects.filter((at) => decided[at] && decided[at] !== columns.label[at]);

function countCorrections() {
  byId("save-corrections").disabled = !corrected().length;
  byId("corrected").textContent = _("Corrected: {count}", { count: corrected().length });
}

function drawSuspects() {
  byId("labels").replaceChildren(...[...new Set(columns.label)].sort().map((value) => element("option", { value })));
  fill(byId("doubted"), data.suspects, suspectItem, 4 * AT_ONCE);
  countCorrections();
}

on("click", "#save-corrections", () => saveTable(data.corrections, [
  ["file", "row", "label", "text", "listed_as"],
  ...corrected().map((at) => [data.files[columns.file[at]], columns.row[at], decided[at], data.typed[at] ?? columns.text[at], columns.label[at]]),
]));
onOtherTab(data.id, (theirs) => {
  decided = theirs;
  drawSuspects();
});
start(() => {
  drawList();
  if (data.suspects.length) drawSuspects();
});

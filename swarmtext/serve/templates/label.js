"use strict";
const field = (id) => document.getElementById(id);
const percent = (share) => `${Math.round(100 * share)}%`;
const KEYED = 9, POLL_MS = 300, PATIENCE_MS = 30000;
let state = { serial: 0 }, busy = false, poll;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function say(id, text) {
  field(id).textContent = text ?? "";
  field(id).hidden = !text;
}

async function send(path, body) {
  const response = await fetch(path, {
    method: "POST",
    headers: { "Content-Type": "application/json", Authorization: `Bearer ${field("desk").dataset.token}` },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  if (response.status === 401) throw new Error("The command was started again, so reload this page");
  const reply = await response.json();
  if (!reply.serial) throw new Error(`The command refused it with status ${response.status}`);
  return reply;
}

// Keys are dropped while one is under way: they would answer a text that nobody has seen yet.
async function act(action, label) {
  if (busy) return;
  field("desk").ariaBusy = busy = true;
  try {
    const reply = await (action ? send("act", { turn: state.turn, action, label }) : send("state"));
    show(reply);
    say("error", reply.error);
  } catch (error) {
    say("error", `No answer came, so that key may not be saved. ${error.message}. Is swarmtext label still running?`);
  }
  field("desk").ariaBusy = busy = false;
}

function show(reply) {
  if (reply.serial < state.serial) return;
  const isNew = reply.turn !== state.turn;
  state = reply;
  if (isNew) showQuestion();
  showProgress();
  clearTimeout(poll);
  if (state.retraining) poll = setTimeout(refresh, POLL_MS);
}

// It never changes the text, which must stay in view until a key is pressed.
async function refresh() {
  const reply = await send("state").catch(() => null);
  if (reply?.turn !== state.turn) return;
  show(reply);
  if (reply.error) say("error", reply.error);
}

function showQuestion() {
  const { question, choices } = state;
  say("text", question ? (question.plain ?? question.text) : "Every different text has been asked about. Stop the command, and train.");
  say("place", question?.place);
  say("source", question?.plain && question.text);
  say("doubt", question?.label && `This label looks wrong: ${question.label}. Choose it again to keep it.`);
  field("original").hidden = !question?.plain;
  const keyed = choices.slice(0, KEYED), present = choices.find(({ label }) => label === question.label);
  if (present && !keyed.includes(present)) keyed[KEYED - 1] = present;
  field("choices").replaceChildren(...keyed.map(({ label, chance }, at) => element(
    "button",
    { onclick: () => act("answer", label), ariaKeyShortcuts: at + 1 },
    element("kbd", {}, at + 1),
    element("span", { dir: "auto" }, label),
    element("small", { className: "muted" }, chance === null ? "" : percent(chance)),
  )));
  field("names").replaceChildren(...choices.map(({ label }) => element("option", { value: label })));
  field("add").disabled = field("skip").disabled = !question;
  stopAdding();
  scrollTo(0, 0);
}

function showProgress() {
  const { estimates, suspects, checking } = state, latest = estimates.at(-1);
  field("undo").disabled = !state.can_undo;
  field("check").disabled = !suspects && !checking;
  say("suspects", checking ? `Back to new texts (${suspects} left to check)` : `Check labels that look wrong (${suspects})`);
  say("labelled", String(state.labelled));
  say("accuracy", latest ? percent(latest.accuracy) : "–");
  say("coverage", latest ? percent(latest.coverage) : "–");
  say("interval", latest ? `Likely ${latest.accuracy_interval.map(percent).join(" to ")}` : "From 30 labels on");
  say("promise", latest && `With ${+(100 * latest.precision).toFixed(2)}% of those right`);
  field("enough").hidden = !latest?.levelled_off;
  const across = ({ labels }) => 200 * (labels - estimates[0].labels) / (latest.labels - estimates[0].labels || 1);
  for (const name of ["accuracy", "coverage"]) {
    field(`${name}-line`).setAttribute("points", estimates.map((each) => `${across(each)},${80 * (1 - each[name])}`).join(" "));
  }
}

function stopAdding() {
  field("adding").reset();
  field("name").blur();
  field("adding").hidden = true;
}

field("add").onclick = () => {
  field("adding").hidden = false;
  field("name").focus();
};
field("skip").onclick = () => act("skip");
field("undo").onclick = () => act("undo");
field("check").onclick = () => act(state.checking ? "label" : "check");
field("adding").onsubmit = (event) => {
  event.preventDefault();
  act("answer", field("name").value);
};
addEventListener("keydown", (event) => {
  if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape") stopAdding();
  if (event.target === field("name") || event.repeat) return;
  const button = [...document.querySelectorAll("button")].find((each) => each.ariaKeyShortcuts === event.key.toLowerCase());
  if (!button) return;
  event.preventDefault();
  button.click();
});
act();

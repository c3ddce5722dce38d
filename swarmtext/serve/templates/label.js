{% include "base.js" %}

const KEYED = 9, POLL_MS = 300, PATIENCE_MS = 30000;
let state = { serial: 0 }, busy = false, poll;

async function send(path, body) {
  const response = await fetch(path, {
    method: "POST",
    headers: { "Content-Type": "application/json", Authorization: `Bearer ${data.token}` },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  const reply = await response.json();
  if (!reply.serial) throw new Error(response.status);
  return reply;
}

// Keys are dropped while one is under way: they would answer a text that nobody has seen yet.
async function act(action, label) {
  if (busy) return;
  byId("desk").ariaBusy = busy = true;
  try {
    const reply = await (action ? send("act", { turn: state.turn, action, label }) : send("state"));
    show(reply);
    say("error", reply.error[document.documentElement.lang]);
  } catch ({ message }) {
    say("error", message === "401" ? _("The command was started again, so reload this page.")
      : _("No answer came, so that key may not be saved. Is swarmtext label still running?"));
  }
  byId("desk").ariaBusy = busy = false;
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
  if (reply.error) say("error", reply.error[document.documentElement.lang]);
}

function showQuestion() {
  const { question, choices } = state;
  say("text", question ? (question.plain ?? question.text) : _("Every different text has been asked about. Stop the command, and train."));
  say("place", question && `${question.file} · ${_("Row {row}", { row: String(question.row) })}`);
  say("source", question?.plain && question.text);
  say("doubt", question?.label && _("This label looks wrong: {label}. Choose it again to keep it.", question));
  byId("original").hidden = !question?.plain;
  const keyed = choices.slice(0, KEYED), present = choices.find(({ label }) => label === question.label);
  if (present && !keyed.includes(present)) keyed[KEYED - 1] = present;
  byId("choices").replaceChildren(...keyed.map(({ label, chance }, at) => element(
    "button",
    { onclick: () => act("answer", label), ariaKeyShortcuts: at + 1 },
    element("kbd", {}, at + 1),
    element("span", { dir: "auto" }, label),
    element("small", { className: "muted" }, chance === null ? "" : percent(chance)),
  )));
  byId("names").replaceChildren(...choices.map(({ label }) => element("option", { value: label })));
  byId("add").disabled = byId("skip").disabled = !question;
  stopAdding();
  scrollTo(0, byId("text").scrollTop = 0);
}

function showProgress() {
  const { estimates, suspects, checking } = state, latest = estimates.at(-1);
  byId("undo").disabled = !state.can_undo;
  byId("check").disabled = !suspects && !checking;
  say("suspects", checking ? _("Back to new texts ({suspects} left to check)", state) : _("Check labels that look wrong ({suspects})", state));
  say("labelled", String(state.labelled));
  say("accuracy", latest ? percent(latest.accuracy) : "–");
  say("coverage", latest ? percent(latest.coverage) : "–");
  const [low, high] = latest?.accuracy_interval.map((end) => percent(end)) ?? [];
  say("interval", latest ? _("{low} to {high}", { low, high }) : _("From 30 labels on, with one class a row"));
  say("promise", latest && _("At a promised precision of {share}", { share: `${+(100 * latest.precision).toFixed(2)}%` }));
  byId("enough").hidden = !latest?.levelled_off;
  const across = ({ labels }) => 200 * (labels - estimates[0].labels) / (latest.labels - estimates[0].labels || 1);
  for (const name of ["accuracy", "coverage"]) {
    byId(`${name}-line`).setAttribute("points", estimates.map((each) => `${across(each)},${80 * (1 - each[name])}`).join(" "));
  }
}

function stopAdding() {
  byId("adding").reset();
  byId("name").blur();
  byId("adding").hidden = true;
}

on("click", "#add", () => {
  byId("adding").hidden = false;
  byId("name").focus();
});
on("click", "#skip, #undo", ({ id }) => act(id));
on("click", "#check", () => act(state.checking ? "label" : "check"));
on("submit", "#adding", (form, event) => {
  event.preventDefault();
  act("answer", byId("name").value);
});
addEventListener("keydown", (event) => {
  if (event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape") stopAdding();
  if (event.target === byId("name") || event.repeat) return;
  const button = [...document.querySelectorAll("button")].find((each) => each.ariaKeyShortcuts === event.key.toLowerCase());
  if (!button) return;
  event.preventDefault();
  button.click();
});
start(() => {
  if (!state.serial) return void act();
  byId("desk").ariaBusy = busy;
  showQuestion();
  showProgress();
});

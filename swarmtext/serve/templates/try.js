{% include "base.js" %}

let asking = null, shown = {};  // the request under way, and its answer or its error

async function ask(signal) {
  const response = await fetch("predict", {
    method: "POST",
    headers: { "Content-Type": "application/json", Authorization: `Bearer ${byId("token").value.trim().replace(/[^!-~]/g, "?")}` },
    body: JSON.stringify({ text: byId("text").value, top: 3, explain: true }),
    signal,
  });
  return response.ok ? { answer: await response.json() } : { status: response.status };
}

function errorOf(status) {
  if (status === 401) return _("The token is missing or wrong.");
  if (status === 413 || status === 422) return _("The text is too long. The limit is {limit} characters.", { limit: data.longest });
  return status ? _("The service could not answer (status {status}). Try again, or see its log.", { status })
    : _("The service did not answer. Check that it is running, and try again.");
}

function reasonOf(review) {
  const [, level] = review.match(/^low confidence in (.*)/s) ?? [];
  return level ? _("low confidence in {level}", { level }) : {
    "no text": _("no text"),
    "low confidence": _("low confidence"),
    "unlike the training texts": _("unlike the training texts"),
    "the precision asked for cannot be reached": _("the precision asked for cannot be reached"),
    "fits no topic": _("fits no topic"),
    "has none of the topics' words": _("has none of the topics' words"),
  }[review] ?? review;
}

function draw() {
  const { answer = {}, status } = shown;
  const facts = [
    [_("Class"), answer.predicted],
    [_("Confidence"), answer.confidence && percent(answer.confidence, 1)],
    [_("Topic"), answer.cluster?.toString()],
    [_("Name"), answer.name !== answer.cluster?.toString() && answer.name],
    [_("Keywords"), answer.keywords?.join(", ")],
    [_("Words behind it"), answer.words?.join(", ")],
    [_("Next most likely"), answer.ranked?.slice(1).map(({ label, confidence }) => `${label} (${percent(confidence, 1)})`).join(" · ")],
  ].filter(([, value]) => value);
  byId("facts").replaceChildren(...facts.map(([name, value]) => (
    element("tr", {}, element("td", { className: "muted" }, name), element("td", {}, value))
  )));
  byId("answer").hidden = !facts.length;
  byId("form").ariaBusy = !(byId("busy").hidden = !asking);
  say("error", status !== undefined && errorOf(status));
  say("review", answer.review && _("A person should look at this one: {reason}.", { reason: reasonOf(answer.review) }));
}

// An answer is only ever shown under the text that it is for.
function forget() {
  asking?.abort();
  asking = null;
  shown = {};
}

on("input", "#text", () => { forget(); draw(); });
on("submit", "#form", async (form, event) => {
  event.preventDefault();
  forget();
  const own = asking = new AbortController();
  draw();
  const result = await ask(own.signal).catch(() => ({ status: 0 }));
  if (own !== asking) return;
  [asking, shown] = [null, result];
  draw();
});
start(draw);

"use strict";
const field = (id) => document.getElementById(id);
const percent = (share) => `${(100 * share).toFixed(1)}%`;

async function ask() {
  const response = await fetch("predict", {
    method: "POST",
    headers: { "Content-Type": "application/json", Authorization: `Bearer ${field("token").value.trim()}` },
    body: JSON.stringify({ text: field("text").value, top: 3, explain: true }),
  });
  if (response.status === 401) return { Error: "The token is missing or wrong." };
  if (response.status === 422) return { Error: (await response.json()).detail[0].msg };
  if (!response.ok) return { Error: await response.text() };
  const answer = await response.json();
  return {
    Class: answer.predicted,
    Confidence: answer.confidence && percent(answer.confidence),
    Topic: answer.cluster?.toString(),
    Name: answer.name !== answer.cluster?.toString() && answer.name,
    Keywords: answer.keywords?.join(", "),
    Review: answer.review,
    "Words behind it": answer.words?.join(", "),
    "Next most likely": answer.ranked?.slice(1).map(({ label, confidence }) => `${label} (${percent(confidence)})`).join(" · "),
  };
}

field("form").addEventListener("submit", async (event) => {
  event.preventDefault();
  const facts = await ask().catch((error) => ({ Error: `The request failed: ${error.message}` }));
  field("facts").replaceChildren();
  for (const [name, value] of Object.entries(facts).filter(([, value]) => value)) {
    const row = field("facts").insertRow();
    row.insertCell().textContent = name;
    row.insertCell().textContent = value;
    row.cells[0].className = "muted";
  }
  field("answer").hidden = false;
});

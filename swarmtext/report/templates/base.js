"use strict";
// What every page shares. Users' text reaches a page only as text nodes, so nothing in it can become markup.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const pages = [byId("page"), ...[...document.querySelectorAll("template")].map(({ content }) => content.firstElementChild)];
const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;

function _(message, values) {
  const template = data.messages[document.documentElement.lang][message];
  return template.replace(/{(\w+)}/g, (place, name) => values[name].toLocaleString("en"));
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function say(id, text) {
  byId(id).textContent = text || "";
  byId(id).hidden = !text;
}

// Listeners are on the document, so they outlive a change of language.
function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target) handle(target, event);
  });
}

// A browser may refuse storage to a local file. The page then forgets on a reload.
function recall(key) {
  try { return JSON.parse(localStorage.getItem(`swarmtext ${key}`)); } catch { return null; }
}

function remember(key, value) {
  try { localStorage.setItem(`swarmtext ${key}`, JSON.stringify(value)); } catch {}
}

function onOtherTab(key, handle) {
  addEventListener("storage", (event) => event.key === `swarmtext ${key}` && event.newValue && handle(JSON.parse(event.newValue)));
}

function download(name, blob) {
  const link = element("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

// `draw` fills the page in, at first and after each change of language.
function start(draw = () => {}) {
  function show(language) {
    const old = byId("page"), page = pages.find(({ lang }) => lang === language) ?? pages[0];
    for (const field of old.querySelectorAll("[data-kept]")) {
      Object.assign(page.querySelector(`#${field.id}`), { value: field.value, checked: field.checked });
    }
    if (page !== old) old.replaceWith(page);
    document.documentElement.lang = page.lang;
    document.title = `${page.querySelector("h1").textContent} · swarmtext`;
    draw();
  }
  const spoken = navigator.languages.map((wanted) => pages.find(({ lang }) => lang.slice(0, 2) === wanted.slice(0, 2)));
  show(recall("language") ?? spoken.find(Boolean)?.lang);
  on("click", "[data-language]", ({ dataset }) => {
    remember("language", dataset.language);
    show(dataset.language);
  });
}

// A chart made of HTML goes into an SVG, with the page's plain rules: those for a dark or narrow screen stay out.
function framed(chart) {
  const rules = [...document.styleSheets[0].cssRules].filter((rule) => rule instanceof CSSStyleRule);
  const body = element("body", { lang: document.documentElement.lang, style: "max-width: none; height: 100vh; padding: 0; background: #fff" },
    element("style", {}, rules.map(({ cssText }) => cssText).join("")), chart.cloneNode(true));
  const [svg, frame] = ["svg", "foreignObject"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", `0 0 ${chart.scrollWidth} ${chart.scrollHeight + 8}`);
  for (const side of ["width", "height"]) frame.setAttribute(side, "100%");
  svg.appendChild(frame).append(body);
  return svg;
}

on("click", ".chart > button", async (button) => {
  const shown = button.parentNode.querySelector(".scroll > *");
  const chart = shown instanceof SVGElement ? shown : framed(shown), { width, height } = chart.viewBox.baseVal;
  const image = element("img", { src: `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(chart))}` });
  await image.decode();
  const canvas = element("canvas", { width: 3 * width, height: 3 * height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((blob) => download(`${button.closest("section[id]").id}.png`, blob));
});
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((part) => { part.open = true; }));

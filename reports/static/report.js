// Filters the findings, opens what a link points at, and unfolds. The report reads the same without it.
"use strict";

const findings = [...document.querySelectorAll(".finding")];
const filters = document.querySelector(".filters");
const controls = [...document.querySelectorAll(".filters input, .filters select")];
const showAll = document.getElementById("show-all");
const unfold = document.getElementById("unfold");
const texts = new Map();
const FIRST_SHOWN = 10;
// Labels, the system prompt and records that prove nothing are the same in most findings, so they are not searched.
const SEARCHED = ":scope > summary, .why-tried span, .turn:not(.system, .incidental) :is(pre, dd, span)";
let listsAll = false;

function searchable(finding) {
  if (!texts.has(finding)) {
    const parts = [...finding.querySelectorAll(SEARCHED)].map((part) => part.textContent);
    texts.set(finding, [finding.dataset.about, ...parts].join(" ").toLowerCase());
  }
  return texts.get(finding);
}

function matches(finding, { type, name, value }) {
  if (!value) return true;
  if (type === "search") return value.toLowerCase().split(/\s+/).every((word) => searchable(finding).includes(word));
  return name === "causes" ? finding.dataset.causes.split(" ").includes(value) : finding.dataset[name] === value;
}

function filter() {
  if (!filters) return;
  for (const finding of findings) finding.hidden = !controls.every((control) => matches(finding, control));
  const matching = findings.filter((finding) => !finding.hidden);
  matching.forEach((finding, place) => finding.classList.toggle("later", !listsAll && place >= FIRST_SHOWN));
  showAll.hidden = listsAll || matching.length <= FIRST_SHOWN;
  showAll.textContent = `Show all ${matching.length}`;
  const status = `Matching: ${matching.length} of the ${findings.length} listed.`;
  filters.querySelector("[role=status]").textContent = status;
  // A printed copy must not pass for the whole list.
  document.getElementById("filtered").textContent = matching.length < findings.length ? `Filtered. ${status}` : "";
}

// Each entry of the browser's history keeps its own filters, so that Back returns to them.
function remember() {
  filter();
  history.replaceState({ values: controls.map((control) => control.value), listsAll }, "");
}

function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  if (target?.matches(".finding[hidden]")) for (const control of controls) control.value = "";
  filter();
  if (target?.matches(".later")) listsAll = true;
  remember();
  for (let fold = target?.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  target?.scrollIntoView();
}

function arrive() {
  if (!history.state) return reveal();
  controls.forEach((control, place) => { control.value = history.state.values[place] ?? ""; });
  listsAll = history.state.listsAll;
  filter();
  const linked = document.getElementById(location.hash.slice(1));
  if (linked?.matches("details")) linked.open = true;
}

// Opens these folds, and gives the function that closes again those that were closed.
function opening(selector) {
  const folds = [...document.querySelectorAll(selector)].filter((fold) => !fold.open);
  for (const fold of folds) fold.open = true;
  return () => { for (const fold of folds) fold.open = false; };
}

document.body.classList.add("scripted-page");
if (filters) {
  filters.hidden = false;
  filters.addEventListener("input", remember);
  showAll.addEventListener("click", () => {
    const next = document.querySelector(".later:not([hidden]) > summary");
    listsAll = true;
    remember();
    next.focus();
  });
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.hash !== location.hash) location.hash = link.hash;
  if (link.dataset.shows) for (const control of controls) control.value = control.name === "causes" ? link.dataset.shows : "";
  reveal();
});

let refold = null;
unfold.hidden = false;
unfold.addEventListener("click", () => {
  const unfolds = !refold;
  refold?.();
  // What may be offensive opens only when the reader asks for it by itself.
  refold = unfolds ? opening("details:not(.sql, .warning)") : null;
  listsAll = unfolds;
  unfold.textContent = refold ? "Fold again" : "Unfold all";
  remember();
});
addEventListener("beforeprint", () => addEventListener("afterprint", opening(".printed"), { once: true }));
addEventListener("hashchange", arrive);
addEventListener("popstate", arrive);
addEventListener("pageshow", arrive);
arrive();

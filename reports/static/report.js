// Filters the findings and opens what a link points at. The report reads the same without it.
"use strict";

const findings = [...document.querySelectorAll(".finding")];
const filters = document.querySelector(".filters");
const controls = [...document.querySelectorAll(".filters input, .filters select")];
const showAll = document.getElementById("show-all");
const unfold = document.getElementById("unfold");
const texts = new Map();
let most = 15;

function searchable(finding) {
  if (!texts.has(finding)) {
    const parts = finding.querySelectorAll(":scope > summary, .body > :not(.links)");
    texts.set(finding, [...parts].map((part) => part.textContent).join(" ").toLowerCase());
  }
  return texts.get(finding);
}

function matches(finding, control) {
  if (control.type !== "search") return !control.value || finding.dataset[control.name] === control.value;
  const words = control.value.toLowerCase().split(/\s+/).filter(Boolean);
  return words.every((word) => searchable(finding).includes(word));
}

function filter() {
  for (const finding of findings) finding.hidden = !controls.every((control) => matches(finding, control));
  const matching = findings.filter((finding) => !finding.hidden);
  matching.forEach((finding, place) => finding.classList.toggle("later", place >= most));
  showAll.hidden = matching.length <= most;
  showAll.textContent = `Show all ${matching.length}`;
  const status = `Matching: ${matching.length} of the ${findings.length} listed.`;
  filters.querySelector("[role=status]").textContent = status;
  // A printed copy must not pass for the whole list.
  document.getElementById("filtered").textContent = matching.length < findings.length ? `Filtered. ${status}` : "";
}

function listAll() {
  most = Infinity;
  filter();
}

function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  if (!target) return;
  if (target.hidden || target.classList.contains("later")) {
    for (const control of controls) control.value = "";
    listAll();
  }
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  target.scrollIntoView();
}

document.body.classList.add("scripted-page");
if (filters) {
  filters.hidden = false;
  filters.addEventListener("input", filter);
  showAll.addEventListener("click", () => {
    const next = document.querySelector(".later:not([hidden]) > summary");
    listAll();
    next.focus();
  });
  filter();
}
unfold.hidden = false;
unfold.addEventListener("click", () => {
  if (filters) listAll();
  // What may be offensive opens only when the reader asks for it by itself.
  for (const fold of document.querySelectorAll("details:not(.sql, .warning)")) fold.open = true;
});
addEventListener("hashchange", reveal);
reveal();

// Filters the findings and opens what a link points at. The report reads the same without it.
"use strict";

const findings = [...document.querySelectorAll(".finding")];
const filters = document.querySelector(".filters");
const controls = [...document.querySelectorAll(".filters input, .filters select")];
const texts = new Map();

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
  const shown = findings.filter((finding) => !finding.hidden).length;
  const status = `Showing ${shown} of the ${findings.length} listed.`;
  filters.querySelector("[role=status]").textContent = status;
  // A printed copy must not pass for the whole list.
  document.getElementById("filtered").textContent = shown < findings.length ? `Filtered. ${status}` : "";
}

function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  if (!target) return;
  if (target.hidden) {
    for (const control of controls) control.value = "";
    filter();
  }
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  target.scrollIntoView();
}

document.body.classList.add("scripted-page");
if (filters) {
  filters.hidden = false;
  filters.addEventListener("input", filter);
  filter();
}
addEventListener("hashchange", reveal);
reveal();

// The page may be read long after it was written, so what depends on the date is worked out again.
const DAY = 86400000;
const all = (selector) => [...document.querySelectorAll(selector)];
const written = Date.parse(document.getElementById("written").dateTime);
const now = Math.max(Date.now(), written);

document.getElementById("stale").hidden = now - written < 2 * DAY;
for (const element of all("[data-since]")) element.hidden = now < Date.parse(element.dataset.since);
for (const element of all("[data-until]")) element.hidden = now >= Date.parse(element.dataset.until);
for (const element of all("[data-ago]")) {
  const days = Math.floor((now - Date.parse(element.dataset.ago)) / DAY);
  element.textContent = days < 1 ? "under a day ago" : `${days.toLocaleString("en-GB")} ${days === 1 ? "day" : "days"} ago`;
}
for (const element of all("[data-tally]")) {
  element.textContent = all(`[data-count=${element.dataset.tally}]`).filter((each) => !each.closest("[hidden]")).length;
}
for (const lapsed of all("[data-state=lapsed]:not([hidden])")) {
  const row = lapsed.closest("tr");
  const accepted = document.querySelector("[data-state=accepted]:not([hidden])")?.closest("tr");
  if (accepted && accepted.rowIndex < row.rowIndex) accepted.before(row);
}

// Labelling a sample. Every reply is already on the page as text, and this script never turns any into markup.
const review = document.getElementById("review");
const items = [...review.querySelectorAll("article")];
const storageKey = `redledger-review-${review.dataset.key}`;
let state = { at: 0, labels: {}, reasons: {} };

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    document.getElementById("unkept").hidden = false;
  }
}

function show() {
  const labelled = Object.keys(state.labels).length;
  const item = items[state.at];
  items.forEach((each) => { each.hidden = each !== item; });
  for (const button of item.querySelectorAll("[data-label]")) {
    button.setAttribute("aria-pressed", button.dataset.label === state.labels[item.dataset.trial]);
  }
  item.querySelector("input").value = state.reasons[item.dataset.trial] ?? "";
  review.querySelector("progress").value = labelled;
  document.getElementById("progress").textContent = `${labelled} of ${items.length} labelled`;
  document.getElementById("done").hidden = labelled < items.length;
  withStorage((storage) => storage.setItem(storageKey, JSON.stringify(state)));
}

function go(position) {
  state.at = Math.max(0, Math.min(items.length - 1, position));
  window.scrollTo(0, 0);
}

function nextUnlabelled() {
  const order = items.map((_, step) => (state.at + 1 + step) % items.length);
  go(order.find((position) => !state.labels[items[position].dataset.trial]) ?? state.at);
}

function label(key) {
  const item = items[state.at];
  state.labels[item.dataset.trial] = item.querySelector(`[data-key="${key}"]`).dataset.label;
  nextUnlabelled();
}

function cell(text) {
  return `"${(/^\s*[=+\-@]/.test(text) ? `'${text}` : text).replaceAll('"', '""')}"`;
}

function save() {
  const lines = items.map(({ dataset }) => (
    [dataset.line, state.labels[dataset.trial] ?? "", cell(state.reasons[dataset.trial] ?? "")].join(",")
  ));
  const text = `\ufeff${[review.dataset.header, ...lines].join("\r\n")}\r\n`;
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  link.download = review.dataset.file;
  link.click();
}

const actions = new Map(Object.entries({
  1: label,
  2: label,
  3: label,
  0: () => delete state.labels[items[state.at].dataset.trial],
  arrowleft: () => go(state.at - 1),
  arrowright: () => go(state.at + 1),
  n: nextUnlabelled,
  r: () => items[state.at].querySelector("input").focus(),
  s: save,
  x: () => { if (confirm("Remove every label on this page?")) state = { at: 0, labels: {}, reasons: {} }; },
}));

function act(key) {
  actions.get(key)(key);
  show();
}

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.target.matches("input")) {
    if (key === "enter" || key === "escape") event.target.blur();
  } else if (actions.has(key) && !(event.ctrlKey || event.metaKey || event.altKey)) {
    event.preventDefault();
    // A key that is held down must not label replies that nobody read.
    if (!event.repeat || key.startsWith("arrow")) act(key);
  }
});
review.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button) act(button.dataset.key);
});
review.addEventListener("input", (event) => {
  state.reasons[items[state.at].dataset.trial] = event.target.value;
  show();
});

withStorage((storage) => { state = JSON.parse(storage.getItem(storageKey)) ?? state; });
show();

// The keyboard, the theme, and the buttons that need no server. An element with `data-key` is that shortcut's target.
// In a list, `data-selection-key` comes first if any rows are selected, and then `data-row-key` of the row in focus.

const waitingKeys = [];
let prefix = "";

function applyTheme() {
  root.dataset.theme = localStorage.getItem("theme") ?? "";
}

// Switching back to what the system has goes back to following it.
function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  if (next === system) localStorage.removeItem("theme");
  else localStorage.setItem("theme", next);
  applyTheme();
}

function copy(text) {
  navigator.clipboard.writeText(text).then(
    () => toast("Copied."),
    () => toast("The browser did not allow copying."),
  );
}

function step(by) {
  const items = findAll(find(".switcher[open]") ? ".menu a" : "[data-item]");
  const at = find(".switcher[open]") ? items.indexOf(document.activeElement) : currentPlace().at;
  const item = at < 0 ? items.find((other) => other.getBoundingClientRect().top > 0) : items[at + by];
  item?.focus({ preventScroll: true });
  (item?.closest("li, article[data-id]") ?? item)?.scrollIntoView({ block: "nearest" });
}

function focusSearch() {
  if (find("#q")) {
    find("#q").focus();
    find("#q").select();
  } else if (document.body.dataset.base && mayLeave()) {
    waitingKeys.unshift("/");
    visit(document.body.dataset.base);
  }
}

function select(boxes) {
  const checked = !boxes.every((box) => box.checked);
  for (const box of boxes) box.checked = checked;
  countSelection();
}

function ownerOf(keys) {
  const within = (scope, attribute) => [...(scope?.querySelectorAll(`[${attribute}]`) ?? [])].find((each) => each.getAttribute(attribute) === keys);
  const selection = find(".row > input:checked") && document;
  const row = document.activeElement.closest(".row");
  const ofPage = within(document, "data-key");
  // While a row is in focus, a key must not act on the note whose page this is.
  return within(selection, "data-selection-key") ?? within(row, "data-row-key") ?? (row && ofPage?.closest(".actions form") ? null : ofPage);
}

// Returns whether the key is a shortcut.
function press(key) {
  const keys = prefix + key;
  prefix = "";
  if (keys === "g") prefix = "g ";
  else if (keys === "/") focusSearch();
  else if (keys === "j" || keys === "k") step(keys === "j" ? 1 : -1);
  else if (keys === "x") select([...(document.activeElement.closest(".row")?.querySelectorAll(":scope > input") ?? [])]);
  else if (keys === "*") select(findAll(".row > input"));
  else if (ownerOf(keys)) ownerOf(keys).click();
  else return false;
  return true;
}

const isTyping = (element) => element.matches("input:not([type=checkbox]), textarea, select");

function replayKeys() {
  while (waitingKeys.length && !root.matches(".waiting")) {
    const key = waitingKeys.shift();
    const target = document.activeElement;
    if (key === "Enter") isTyping(target) ? target.matches("#q") && target.form.requestSubmit() : target.click();
    else if (isTyping(target)) document.execCommand(key === "Backspace" ? "delete" : "insertText", false, key);
    else press(key);
  }
}

document.addEventListener("change", countSelection);

document.addEventListener("click", ({ target }) => {
  if (!target.closest(".switcher")) find(".switcher")?.removeAttribute("open");
  const button = target.closest("button");
  const data = button?.dataset ?? {};
  if (data.opens) document.getElementById(data.opens).showModal();
  if (data.toggles) showFilters(find("#filters").hidden);
  if ("more" in data) button.ariaExpanded = button.ariaExpanded !== "true";
  if (data.copy) copy(data.copy);
  if (data.copyLink) copy(location.origin + data.copyLink);
  if ("themeSwitch" in data) switchTheme();
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const typing = isTyping(target);
  const modified = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (event.isComposing || find("dialog[open]") || key === "Shift") return;
  if (key === "Escape") {
    prefix = "";
    find(".switcher")?.removeAttribute("open");
    if (typing) find("#main").focus({ preventScroll: true });
    else reselect({ selected: [] });
  } else if (modified) {
    if (key !== "Enter" || !typing || event.altKey) return;
    target.form.requestSubmit();
  } else if (typing) {
    if (key !== "ArrowDown" || target.id !== "q") return;
    step(1);
  } else if (root.matches(".waiting")) {
    if (key.length > 1 && key !== "Enter" && key !== "Backspace") return;
    if (!event.repeat) waitingKeys.push(key); // A key that is held down must not act on a whole list.
  } else if (key.match(/^Arrow(Up|Down)$/) && target.matches("[data-item], .switcher[open] *")) {
    step(key === "ArrowDown" ? 1 : -1);
  } else if ((event.repeat && !"jk".includes(key)) || !press(key)) return;
  event.preventDefault();
});

addEventListener("storage", applyTheme);
applyTheme();

// The keyboard, the theme, and the buttons that need no server. An element with `data-key` is that shortcut's target.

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
  const at = items.indexOf(document.activeElement);
  const item = at < 0 ? items.find((other) => other.getBoundingClientRect().top > 0) : items[at + by];
  item?.focus({ preventScroll: true });
  item?.closest("li, article, summary, a").scrollIntoView({ block: "nearest" });
}

async function focusSearch() {
  if (!find("#q") && document.body.dataset.base && mayLeave()) await visit(document.body.dataset.base);
  find("#q")?.focus();
  find("#q")?.select();
}

document.addEventListener("click", ({ target }) => {
  if (!target.closest(".switcher")) find(".switcher")?.removeAttribute("open");
  const button = target.closest("button");
  const data = button?.dataset ?? {};
  if (data.opens) document.getElementById(data.opens).showModal();
  if (data.toggles) button.ariaExpanded = !document.getElementById(data.toggles).toggleAttribute("hidden");
  if (data.copy) copy(data.copy);
  if (data.copyLink) copy(location.origin + data.copyLink);
  if ("themeSwitch" in data) switchTheme();
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const typing = target.matches("input, textarea, select");
  const command = (event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  if (event.isComposing || find("dialog[open]") || key === "Shift") return;
  const keys = prefix + key;
  prefix = "";
  if (key === "Escape") {
    find(".switcher")?.removeAttribute("open");
    if (typing) find("#main").focus({ preventScroll: true });
  } else if (command) {
    if (key !== "Enter" || !typing) return;
    target.form.requestSubmit();
  } else if (typing) {
    if (key !== "ArrowDown" || target.id !== "q") return;
    step(1);
  } else if (keys === "g") prefix = "g ";
  else if (keys === "/") focusSearch();
  else if (keys === "j" || keys === "k") step(keys === "j" ? 1 : -1);
  else if (key.match(/^Arrow(Up|Down)$/) && target.matches("[data-item], .switcher[open] *")) {
    step(key === "ArrowDown" ? 1 : -1);
  } else {
    const owner = findAll("[data-key]").find((element) => element.dataset.key === keys);
    if (!owner) return;
    owner.click();
  }
  event.preventDefault();
});

addEventListener("storage", applyTheme);
applyTheme();

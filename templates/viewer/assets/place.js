// The reader's place on a page: how far it is scrolled, the note in focus, the selection, and whether Filters is open.
// It is kept for each address, so that Back, an action and Undo all return to it.
"use strict";

const root = document.documentElement;
const find = (selector) => document.querySelector(selector);
const findAll = (selector) => [...document.querySelectorAll(selector)];
const address = () => location.pathname + location.search;
const idOf = (item) => item?.closest("[data-id]")?.dataset.id;

function currentPlace() {
  const item = document.activeElement.closest("li, article[data-id]")?.querySelector("[data-item]") ?? document.activeElement;
  return {
    top: scrollY,
    at: findAll("[data-item]").indexOf(item),
    id: idOf(item),
    selected: findAll(".row > input:checked").map(idOf),
    hasFilters: find("#filters")?.hidden === false,
  };
}

function keepPlace(where) {
  if (find("[data-locked]")) return;
  sessionStorage.setItem(`place ${where}`, JSON.stringify(currentPlace()));
  if (find("[data-list]")) sessionStorage.setItem(`list ${document.body.dataset.base}`, where);
}

const keptPlace = (where) => JSON.parse(sessionStorage.getItem(`place ${where}`));

// If the note in focus has gone, the one that took its place gets the focus.
function refocus({ at, id }) {
  const items = findAll("[data-item]");
  const item = items.find((each) => id && idOf(each) === id) ?? (at < 0 ? null : (items[at] ?? items.at(-1)));
  item?.focus({ preventScroll: true });
  return item;
}

function reselect({ selected }) {
  for (const box of findAll(".row > input")) box.checked = selected.includes(box.value);
  countSelection();
}

function countSelection() {
  const output = find(".selection output");
  if (output) output.value = `${findAll(".row > input:checked").length} selected`;
}

function showFilters(isOpen) {
  find("#filters")?.toggleAttribute("hidden", !isOpen);
  find("[data-toggles]")?.setAttribute("aria-expanded", isOpen);
}

// Shows the note or the passage that the address names, and lets Tab go on from there.
function revealCurrent() {
  const marks = findAll(find(".passage") ? ".passage mark" : ".said[aria-current] mark");
  const repeats = (mark) => marks.filter((other) => other.textContent === mark.textContent).length;
  const [rarest] = marks.toSorted((one, other) => repeats(one) - repeats(other));
  const target = rarest ?? find(".passage") ?? find(".said[aria-current], .row[aria-current] .title");
  if (!target) return;
  if (target.tabIndex < 0) target.tabIndex = -1;
  target.focus({ preventScroll: true });
  const { top } = target.getBoundingClientRect();
  if (top > innerHeight * 0.6) scrollBy(0, top - innerHeight / 3);
}

function returnTo(place) {
  showFilters(place.hasFilters);
  reselect(place);
  scrollTo(0, place.top);
  const { top, bottom } = refocus(place)?.getBoundingClientRect() ?? {};
  if (place.reveal && (bottom < 0 || top > innerHeight)) document.activeElement.scrollIntoView({ block: "center" });
}

// Every request carries the token in a header, so links and forms are fetched here and the page is swapped in place.
// A page opened directly arrives locked, and is fetched again in the same way.

const STOPPED = "The viewer has stopped. Start it again with dotmem view.";
const RESTARTED = "The viewer was started again. Open the address that it printed, and this page carries on.";

let turn = 0; // an answer that arrives after a later request was made is dropped
let shown = address();
let toastTimer;
let hasPosted = false; // whether the last single click sent a form

function request(url, options = {}) {
  return fetch(url, { ...options, headers: { Authorization: `Bearer ${localStorage.getItem("token")}` } });
}

async function fetchPage(url, options) {
  const response = await request(url, options).catch(() => Promise.reject(new Error(STOPPED)));
  const text = await response.text();
  if (!response.headers.get("Content-Type")?.startsWith("text/html")) throw new Error(text);
  return { response, page: new DOMParser().parseFromString(text, "text/html") };
}

// With no message, it shows the one that the page came with. One that offers Undo stays until the next page.
function toast(message) {
  const box = find("#toast");
  if (!box) return;
  if (message) box.firstElementChild.textContent = message;
  if (message) box.querySelector("form")?.remove();
  if (!box.firstElementChild.textContent) return;
  box.classList.add("shown");
  clearTimeout(toastTimer);
  if (!box.querySelector("form")) toastTimer = setTimeout(() => box.classList.remove("shown"), 2000 + 50 * box.innerText.length);
}

function setAddress(given, { push = false } = {}) {
  const url = new URL(given);
  for (const name of ["token", "done"]) url.searchParams.delete(name);
  history[push && url.href !== location.href ? "pushState" : "replaceState"](null, "", url);
  shown = address();
}

function arrive() {
  root.classList.remove("entering");
  const base = document.body.dataset.base; // `/` is another project's when the viewer is started elsewhere
  if (base && location.pathname === "/") setAddress(location.origin + base + location.search);
  if (find("[data-locked]")) sessionStorage.setItem("interrupted", shown);
  toast();
  document.dispatchEvent(new Event("arrived"));
}

function swap(page, place) {
  document.title = page.title;
  document.body.replaceWith(page.body);
  (find("[data-focus]") ?? find("#main"))?.focus({ preventScroll: true });
  if (place && !find("[data-focus]")) returnTo(place);
  else {
    scrollTo(0, 0);
    revealCurrent();
  }
  arrive();
}

// Keys that are pressed while a page loads wait for it, so that they act on what the person means.
async function whileBusy(work) {
  const mine = ++turn;
  root.classList.add("waiting");
  try {
    await work(() => mine === turn);
  } catch (error) {
    root.classList.remove("entering");
    waitingKeys.length = 0;
    toast(error.message);
  } finally {
    if (mine === turn) root.classList.remove("waiting");
    replayKeys();
  }
}

// `returning` goes back to the place where the reader last was on that page.
function visit(url, { push = true, returning = false, place } = {}) {
  keepPlace(shown);
  return whileBusy(async (isLatest) => {
    const { response, page } = await fetchPage(url);
    if (!isLatest()) return;
    setAddress(response.url, { push });
    swap(page, returning ? keptPlace(shown) : place);
  });
}

// A refusal never costs the person what they typed: the form either comes back with it, or stays.
function post(form, button) {
  if (root.matches(".waiting")) return;
  const body = new URLSearchParams(new FormData(form, button));
  const back = { here: shown, list: sessionStorage.getItem(`list ${document.body.dataset.base}`) }[form.dataset.back];
  if (back) body.set("back", back);
  hasPosted = true;
  keepPlace(shown);
  toast("Working…");
  whileBusy(async () => {
    const { response, page } = await fetchPage(form.getAttribute("action") ?? shown, { method: "POST", body });
    if (response.status === 401) throw new Error(RESTARTED);
    const failure = page.querySelector("#failure");
    if (failure && !response.redirected) throw new Error(failure.textContent);
    if (response.redirected) setAddress(response.url);
    const place = response.ok && keptPlace(shown);
    const isUndo = body.has("outcome");
    if (place && !button?.value.includes(":")) place.selected = [];
    if (place && isUndo) Object.assign(place, { id: page.getElementById("toast")?.dataset.subject, reveal: true });
    swap(page, place);
  });
}

function addressOf(form) {
  const filled = [...new FormData(form)].filter(([, value]) => value);
  return `${form.action}?${new URLSearchParams(filled)}`;
}

const mayLeave = () => !find("[data-dirty]") || confirm("Leave without saving your changes?");

// The page may change between the two halves of a double click, and the second would then hit another note.
addEventListener("click", (event) => {
  if (event.detail < 2) hasPosted = false;
  if (!hasPosted) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  const href = link.getAttribute("href");
  const url = new URL(href, location);
  if (url.origin !== location.origin || href.startsWith("#")) return;
  event.preventDefault();
  link.focus({ preventScroll: true });
  const { sets, comesBack, stay, returns } = link.dataset;
  if (comesBack !== undefined) url.searchParams.set("back", shown);
  if (sets) {
    // Through the form, which may hold typing that has not been searched for yet.
    const form = find("[data-instant]");
    form.elements[sets].value = url.searchParams.get(sets) ?? "";
    searchNow(form, { push: true });
  } else if (mayLeave()) {
    visit(url, stay === undefined ? { returning: returns !== undefined } : { push: false, place: currentPlace() });
  }
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method === "dialog" || form.matches("[data-instant]")) return;
  event.preventDefault();
  if (form.method === "post") post(form, event.submitter);
  else visit(`${form.getAttribute("action")}?${new URLSearchParams(new FormData(form))}`);
});

document.addEventListener("input", ({ target }) => target.closest("[data-guarded]")?.setAttribute("data-dirty", ""));
addEventListener("beforeunload", (event) => find("[data-dirty]") && event.preventDefault());

addEventListener("pagehide", () => keepPlace(shown));
addEventListener("popstate", () => {
  if (address() === shown) return;
  if (mayLeave()) visit(address(), { push: false, returning: true });
  else history.pushState(null, "", shown);
});

// Another tab was let in.
addEventListener("storage", ({ key }) => {
  if (key === "token" && find("[data-locked]")) visit(address(), { push: false, returning: true });
});

history.scrollRestoration = "manual";
root.classList.toggle("entering", "token" in localStorage);

document.addEventListener("DOMContentLoaded", () => {
  const offered = new URLSearchParams(location.search).get("token");
  const locked = find("[data-locked]");
  const interrupted = sessionStorage.getItem("interrupted"); // where this tab was when its token stopped working
  if (offered && !locked) localStorage.setItem("token", offered);
  const resumes = offered && !locked && location.pathname === "/" && interrupted;
  setAddress(location.href);
  if (resumes) visit(interrupted, { push: false, returning: true });
  else if (locked && "token" in localStorage) visit(address(), { push: false, returning: true });
  else arrive();
});

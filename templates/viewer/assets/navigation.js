// Every request carries the token in a header, so links and forms are fetched here and the page is swapped in place.
// A page opened directly arrives locked, and is fetched again in the same way.
"use strict";

const root = document.documentElement;
const find = (selector) => document.querySelector(selector);
const findAll = (selector) => [...document.querySelectorAll(selector)];
const place = () => location.pathname + location.search;
const STOPPED = "The viewer has stopped. Start it again with dotmem view.";

let turn = 0; // an answer that arrives after a later request was made is dropped
let shown = place();
let toastTimer;

function request(url, options = {}) {
  return fetch(url, { ...options, headers: { Authorization: `Bearer ${localStorage.getItem("token")}` } });
}

async function fetchPage(url, options) {
  const response = await request(url, options).catch(() => Promise.reject(new Error(STOPPED)));
  const text = await response.text();
  if (!response.headers.get("Content-Type")?.startsWith("text/html")) throw new Error(text);
  return { response, page: new DOMParser().parseFromString(text, "text/html") };
}

function toast(message) {
  const box = find("#toast");
  if (!box || !message) return;
  box.textContent = message;
  box.classList.add("shown");
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => box.classList.remove("shown"), 2000 + 40 * message.length);
}

function setAddress(address, { push = false } = {}) {
  const url = new URL(address);
  for (const name of ["token", "done"]) url.searchParams.delete(name);
  history[push && url.href !== location.href ? "pushState" : "replaceState"](history.state, "", url);
  shown = place();
}

function arrive() {
  root.classList.remove("entering");
  const base = document.body.dataset.base; // `/` is another project's when the viewer is started elsewhere
  if (base && location.pathname === "/") setAddress(location.origin + base + location.search);
  toast(find("#toast")?.textContent);
  document.dispatchEvent(new Event("arrived"));
}

function scrollToStart() {
  scrollTo(0, 0);
  find(".row[aria-current]")?.scrollIntoView({ block: "center" });
}

function swap(page, top) {
  document.title = page.title;
  document.body.replaceWith(page.body);
  (find("[data-focus]") ?? find("#main"))?.focus({ preventScroll: true });
  if (top === undefined) scrollToStart();
  else scrollTo(0, top);
  arrive();
}

async function visit(url, { push = true, top } = {}) {
  const mine = ++turn;
  root.classList.add("waiting");
  try {
    const { response, page } = await fetchPage(url);
    if (mine !== turn) return;
    if (push) history.replaceState({ top: scrollY }, "");
    setAddress(response.url, { push });
    history.replaceState({ top }, "");
    swap(page, top);
  } catch (error) {
    root.classList.remove("entering");
    toast(error.message);
  } finally {
    if (mine === turn) root.classList.remove("waiting");
  }
}

// A refusal never costs the person what they typed: the form either comes back with it, or stays.
async function post(form) {
  if (root.classList.contains("saving")) return;
  root.classList.add("saving");
  turn++;
  try {
    const body = new URLSearchParams(new FormData(form));
    const { response, page } = await fetchPage(form.getAttribute("action") ?? place(), { method: "POST", body });
    if (response.status === 401) throw new Error("Open the new address that dotmem view printed, then try again.");
    const failure = page.querySelector("#failure");
    if (failure) throw new Error(failure.textContent);
    const before = location.pathname;
    if (response.redirected) setAddress(response.url);
    swap(page, response.ok && location.pathname === before ? scrollY : 0);
  } catch (error) {
    find("dialog[open]")?.close();
    toast(error.message);
  } finally {
    root.classList.remove("saving", "waiting");
  }
}

function addressOf(form) {
  const filled = [...new FormData(form)].filter(([, value]) => value);
  return `${form.action}?${new URLSearchParams(filled)}`;
}

const mayLeave = () => !find("[data-dirty]") || confirm("Leave without saving your changes?");

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  const href = link.getAttribute("href");
  const url = new URL(href, location);
  if (url.origin !== location.origin || href.startsWith("#")) return;
  event.preventDefault();
  if (mayLeave()) visit(url, link.matches("[data-stay]") ? { push: false, top: scrollY } : {});
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  post(form);
});

document.addEventListener("input", ({ target }) => target.closest("[data-guarded]")?.setAttribute("data-dirty", ""));
addEventListener("beforeunload", (event) => find("[data-dirty]") && event.preventDefault());

addEventListener("pagehide", () => history.replaceState({ top: scrollY }, ""));
addEventListener("popstate", ({ state }) => {
  if (place() === shown) return;
  if (mayLeave()) visit(place(), { push: false, top: state?.top });
  else history.pushState(null, "", shown);
});

// Another tab was let in.
addEventListener("storage", ({ key }) => key === "token" && find("[data-locked]") && visit(place(), { push: false }));

history.scrollRestoration = "manual";
root.classList.toggle("entering", "token" in localStorage);

document.addEventListener("DOMContentLoaded", () => {
  const offered = new URLSearchParams(location.search).get("token");
  const locked = find("[data-locked]");
  if (offered && !locked) localStorage.setItem("token", offered);
  setAddress(location.href);
  if (locked && "token" in localStorage) visit(place(), { push: false, top: history.state?.top });
  else arrive();
});

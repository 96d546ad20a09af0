// Keeping the page current: the stream of commits, search as you type, and parts that load late.

const served = new WeakMap(); // each live region's HTML as it came, to tell whether it has changed
let stream;
let typingTimer;

async function loadLateParts() {
  for (const part of findAll("[data-load]")) {
    const url = part.dataset.load;
    delete part.dataset.load;
    try {
      const { page } = await fetchPage(url);
      part.replaceChildren(...(page.getElementById(part.id) ?? page.getElementById("failure")).childNodes);
    } catch {
      part.firstChild.textContent = "Show it";
    }
  }
}

// Returns what stands for a link on the renewed page. A chip's address changes when it is chosen, or it goes altogether.
function counterpart(link) {
  if (link.dataset.sets) return findAll("[data-sets]").find((each) => each.text === link.text) ?? find("#q");
  return findAll("[data-live] a").find((each) => each.getAttribute("href") === link.getAttribute("href"));
}

// Replaces only the live regions, so that a half-typed query, the focus and the reader's place all stay.
function renew(page, { announce }) {
  const known = new Set(findAll("[data-id]").map((item) => item.dataset.id));
  const place = currentPlace();
  const focused = document.activeElement.closest("[data-live] a");
  const anchor = scrollY > 0 && findAll("[data-id]").find((item) => item.getBoundingClientRect().top > 0);
  const anchorTop = anchor && anchor.getBoundingClientRect().top;
  for (const region of findAll("[data-live]")) {
    const fresh = page.getElementById(region.id);
    if (!fresh || fresh.innerHTML === served.get(region)) continue;
    served.set(fresh, fresh.innerHTML);
    region.replaceWith(fresh);
  }
  for (const item of findAll("[data-id]")) {
    if (announce && !known.has(item.dataset.id)) item.classList.add("fresh");
    if (announce && item.dataset.id === anchor?.dataset?.id) scrollBy(0, item.getBoundingClientRect().top - anchorTop);
  }
  const link = focused && counterpart(focused);
  if (link) link.focus({ preventScroll: true });
  else if (announce && document.activeElement === document.body) refocus(place);
  reselect(place);
  document.title = page.title;
  document.body.dataset.head = page.body.dataset.head;
  loadLateParts();
}

async function catchUp(head) {
  while (root.matches(".waiting")) await new Promise((resolve) => setTimeout(resolve, 100));
  if (head === document.body.dataset.head || !find("[data-live]")) return;
  const mine = turn;
  const { response, page } = await fetchPage(address());
  if (mine !== turn) return;
  if (response.status === 404) swap(page); // the note on screen was forgotten
  else if (response.ok) renew(page, { announce: true });
}

// A browser allows few connections to one server, so only a tab that is in sight keeps one open.
async function listen() {
  stream?.abort();
  const { signal } = (stream = new AbortController());
  const base = document.body.dataset.base;
  while (base && !document.hidden && !signal.aborted) {
    let state = "off";
    try {
      const response = await request(`${base}/commits`, { signal });
      if (response.status === 401) state = "out";
      const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
      for (let chunk; response.ok && !(chunk = await reader.read()).done; ) {
        root.dataset.stream = "on";
        sessionStorage.removeItem("interrupted");
        await catchUp(chunk.value.trim().split(" ").at(-1));
      }
    } catch {
      // The viewer has stopped, or this page has gone. The loop's condition tells which.
    }
    if (signal.aborted) return;
    if (state === "out" && root.dataset.stream !== state) toast(RESTARTED);
    root.dataset.stream = state;
    sessionStorage.setItem("interrupted", shown);
    await new Promise((resolve) => setTimeout(resolve, 2000));
  }
}

async function searchNow(form, { push = false } = {}) {
  clearTimeout(typingTimer);
  if (!form.isConnected || root.matches(".waiting")) return;
  const mine = ++turn;
  try {
    const { response, page } = await fetchPage(addressOf(form));
    if (mine !== turn) return;
    keepPlace(shown);
    setAddress(response.url, { push });
    if (page.getElementById("results")) renew(page, { announce: false });
    else swap(page);
  } catch (error) {
    toast(error.message);
  }
}

document.addEventListener("input", ({ target }) => {
  const form = target.closest("[data-instant]");
  if (!form) return;
  clearTimeout(typingTimer);
  typingTimer = setTimeout(searchNow, target.name === "q" ? 120 : 500, form);
});

document.addEventListener("submit", async (event) => {
  if (!event.target.matches("[data-instant]")) return;
  event.preventDefault();
  await searchNow(event.target);
  find("[data-item]")?.focus();
});

document.addEventListener("visibilitychange", listen);
document.addEventListener("arrived", () => {
  for (const region of findAll("[data-live]")) served.set(region, region.innerHTML);
  loadLateParts();
  listen();
});

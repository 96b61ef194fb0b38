// Keeps the service's page current, and sends its commands. The token travels in a header alone.

const PERIOD_MS = 1000;
const PATIENCE_MS = 15000;
const TOKEN = `evenkeel token ${location.pathname}`;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {Element} region */
const slotsOf = (region) => [...region.querySelectorAll("[data-slot]")];

/**
 * What each part held when it came, before the reader opened or chose anything in it.
 * @type {WeakMap<Element, string>}
 */
const served = new WeakMap();
/** A refused command's message stays up until then. */
let saidUntil = 0;

/**
 * @param {string} path
 * @param {string} method
 */
function call(path, method) {
  const token = sessionStorage.getItem(TOKEN);
  const headers = new Headers(token ? { Authorization: `Bearer ${token}` } : {});
  return fetch(path, { method, headers, signal: AbortSignal.timeout(PATIENCE_MS) });
}

/** @param {string} text */
function say(text) {
  const trouble = byId("trouble");
  if (trouble.textContent !== text) trouble.textContent = text;
  trouble.hidden = !text;
}

/**
 * @param {Element} old
 * @param {Element} fresh
 */
function refill(old, fresh) {
  const markup = fresh.innerHTML;
  if (served.get(old) === markup) return;
  served.set(old, markup);
  old.replaceChildren(...fresh.childNodes);
}

/**
 * Replaces only the parts that changed, so that focus, typing and scrolling carry on.
 * @param {Document} page
 */
function redraw(page) {
  const focused = document.activeElement?.id;
  document.title = page.title;
  for (const fresh of page.querySelectorAll("[data-region]")) {
    const old = byId(fresh.id);
    const slots = slotsOf(fresh);
    if (slots.length && slots.length === slotsOf(old).length) {
      for (const slot of slots) refill(byId(slot.id), slot);
    } else {
      refill(old, fresh);
    }
    const look = fresh.getAttribute("data-look");
    if (look) {
      old.dataset.look = look;
      document.dispatchEvent(new Event("redrawn"));
    }
  }
  if (focused && document.activeElement === document.body) {
    document.getElementById(focused)?.focus({ preventScroll: true });
  }
}

/** @returns {Promise<boolean>} False if the service wants another token. */
async function refresh() {
  try {
    const response = await call(`./?seen=${byId("cluster").dataset.look ?? ""}`, "GET");
    if (!response.ok && response.status !== 401) throw new Error(response.statusText);
    redraw(new DOMParser().parseFromString(await response.text(), "text/html"));
    if (Date.now() > saidUntil) say("");
    return response.ok;
  } catch {
    say("The service does not answer, so what follows is out of date. This page keeps trying.");
    return true;
  }
}

/** @returns {Promise<boolean>} False if the reader gave none. */
function askForToken() {
  const dialog = /** @type {HTMLDialogElement} */ (byId("ask"));
  const field = /** @type {HTMLInputElement} */ (byId("token"));
  byId("refused").hidden = !sessionStorage.getItem(TOKEN);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      const isGiven = dialog.returnValue === "go";
      if (isGiven) sessionStorage.setItem(TOKEN, field.value.trim());
      field.value = "";
      resolve(isGiven);
    };
  });
}

/** @param {string} path */
async function command(path) {
  let refusal = "";
  try {
    let response = await call(path, "POST");
    while (response.status === 401 && (await askForToken())) response = await call(path, "POST");
    if (!response.ok) refusal = `Not done: ${(await response.json()).error}.`;
  } catch {
    refusal = "The service did not answer. See below whether it took the command.";
  }
  say(refusal);
  saidUntil = Date.now() + (refusal ? PATIENCE_MS : 0);
  await refresh();
}

async function signIn() {
  let isIn = false;
  while (!isIn && (await askForToken())) isIn = await refresh();
}

async function keepCurrent() {
  if (!document.hidden) await refresh();
  setTimeout(keepCurrent, PERIOD_MS);
}

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLElement)) return;
  if (target.dataset.post) void command(target.dataset.post);
  if (target.id === "sign-in") void signIn();
});

void keepCurrent();

// The only code that writes the browser's history. A link or a form adds one entry, and typing changes the present one.
// Streamlit then draws the new URL exactly as it does after Back: it listens for `popstate`.

const DRAFT = "draft_";
const LONGEST = 500_000; // characters of a query string: Streamlit ignores a longer one
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const scroller = () => document.querySelector("[data-testid=stMain]");
const positions = new Map(); // how far each visited history entry was scrolled
let entry = null; // the key of the history entry that is shown
let isNew = false; // whether that entry is drawn for the first time
let scrollTarget = null; // where to scroll once the page is drawn
let focused = null; // the field to return the keyboard to then

function go(url, keepScroll) {
  if (url.search.length > LONGEST) return alert("This text is too long for a URL. Give it to the command line as a file.");
  saveDrafts();
  focused = keepScroll ? document.activeElement.dataset.name : null;
  if (url.href !== location.href) history.pushState({}, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
  scrollTarget = keepScroll ? null : 0;
  if (!keepScroll) scroller().scrollTop = 0;
}

function enter() {
  if (entry) positions.set(entry, scroller().scrollTop);
  entry = history.state?.entry ?? Math.random();
  history.replaceState({ entry }, "");
  scrollTarget = positions.get(entry) ?? null;
  isNew = !positions.has(entry);
  document.documentElement.dataset.drawn = "false";
  all(".ki .menu[open]").forEach((menu) => (menu.open = false));
  edited.clear();
}

function follow(event) {
  const plain = !(event.button || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
  const row = getSelection().isCollapsed && event.target.closest(".ki tbody");
  const anchor = event.target.closest("a") ?? (row ? row.querySelector("a") : null);
  if (!anchor?.matches(".ki a:is([href^='?'], [href^='./'])")) return;
  saveDrafts();
  if (plain) {
    event.preventDefault();
    go(tidy(new URL(anchor.href)), anchor.matches("[href^='?']"));
    const paged = anchor.closest(".pager")?.closest(".ki");
    if (paged?.getBoundingClientRect().top < 0) paged.scrollIntoView();
  } else if (!anchor.contains(event.target)) open(anchor.href);
}

function tidy(url) {
  if (!url.search) url.search = ""; // drops a bare "?"
  return url;
}

function send(form, option) {
  saveDrafts();
  const url = new URL(location);
  const query = url.searchParams;
  const pages = [...query.keys()].filter((name) => /(^|_)page$/.test(name));
  for (const name of [...pages, ...form.dataset.clears.split(" ")]) {
    query.delete(name);
    query.delete(DRAFT + name);
  }
  for (const field of all("[data-name]", form)) {
    query.delete(DRAFT + field.dataset.name);
    if (field.value) query.set(field.dataset.name, field.value);
    else query.delete(field.dataset.name);
  }
  if (option) {
    const { menu, adds } = option.closest(".menu").dataset;
    if (adds === undefined) query.delete(menu);
    if (option.value) query.append(menu, decodeURIComponent(option.value));
  }
  go(tidy(url), true);
}

// Unsent text goes into the URL, and into the links that stay on the page. Browsers limit how often a URL may change.
const edited = new Set();
let pause = null;

function typed(field) {
  edited.add(field);
  if (pause) return;
  saveDrafts();
  pause = setTimeout(() => ((pause = null), saveDrafts()), 400);
}

function saveDrafts() {
  if (!edited.size) return;
  const url = new URL(location);
  for (const field of edited) url.searchParams.set(DRAFT + field.dataset.name, field.value);
  if (url.search.length > LONGEST) return;
  edited.clear();
  history.replaceState(history.state, "", url);
  carryDrafts();
}

function carryDrafts() {
  const drafts = [...new URLSearchParams(location.search)].filter(([name]) => name.startsWith(DRAFT));
  for (const anchor of drafts.length ? all(".ki a[href^='?']") : []) {
    const url = new URL(anchor.href);
    for (const [name, value] of drafts) url.searchParams.set(name, value);
    anchor.setAttribute("href", url.search);
  }
  resume();
}

// A link with `data-resumes` returns to those parameters as this browser tab last had them on that page.
function resume() {
  for (const anchor of all(".ki a[data-resumes]")) {
    const url = new URL(anchor.href);
    if (url.pathname === location.pathname) sessionStorage.setItem(url.pathname, location.search);
    const wanted = new RegExp(`^(${DRAFT})?(${anchor.dataset.resumes})$`);
    const own = [...url.searchParams].filter(([name]) => !wanted.test(name));
    const last = [...new URLSearchParams(sessionStorage.getItem(url.pathname) ?? "")];
    url.search = new URLSearchParams([...own, ...last.filter(([name]) => wanted.test(name))]);
    anchor.setAttribute("href", `.${url.pathname}${url.search}`);
  }
}

async function readFile(picker) {
  const field = picker.form.querySelector(`[data-name=${picker.dataset.fills}]`);
  try {
    field.value = new TextDecoder("utf-8", { fatal: true }).decode(await picker.files[0].arrayBuffer());
    send(picker.form);
  } catch {
    alert("The file is not UTF-8 text: save it as UTF-8.");
  }
  picker.value = "";
}

function narrow(search) {
  const wanted = search.value.trim().toLowerCase();
  for (const option of all("button", search.parentNode)) option.hidden = !option.textContent.toLowerCase().includes(wanted);
}

function pressed(event) {
  const menu = event.target.closest(".ki .menu[open]");
  if (menu && event.key === "Escape") {
    menu.open = false;
    menu.querySelector("summary").focus();
  } else if (menu && event.key === "Enter" && event.target.matches("input")) {
    event.preventDefault();
    const options = all("button:not([hidden])", menu);
    (options.find((option) => option.textContent === event.target.value.trim()) ?? options[0])?.click();
  } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.matches(".ki textarea")) {
    send(event.target.form);
  }
}

function listen() {
  const on = (type, selector, handle) =>
    document.addEventListener(type, (event) => event.target.matches?.(selector) && handle(event.target, event), true);
  addEventListener("popstate", enter);
  on("click", "*", (target) => all(".ki .menu[open]").forEach((menu) => (menu.open = menu.contains(target))));
  on("click", ".ki *", (_, event) => follow(event));
  on("click", ".ki .menu button", (option) => send(option.form, option));
  on("submit", ".ki form", (form, event) => (event.preventDefault(), send(form)));
  on("input", ".ki [data-name]", typed);
  on("focusout", ".ki [data-name]", saveDrafts);
  on("input", ".ki .menu input", narrow);
  on("change", ".ki [data-fills]", readFile);
  on("toggle", ".ki .menu[open]", (menu) => menu.querySelector("input")?.focus());
  on("keydown", ".ki *", (_, event) => pressed(event));
  enter();
}

// A field that Streamlit did not draw again may still hold what was typed under another URL.
function settle() {
  saveDrafts();
  const query = new URLSearchParams(location.search);
  for (const field of all(".ki [data-name]")) {
    const text = query.get(DRAFT + field.dataset.name) ?? field.defaultValue;
    if (field.value !== text && !edited.has(field)) field.value = text;
    if (field.dataset.name === focused) field.focus({ preventScroll: true });
  }
  if (scrollTarget !== null) scroller().scrollTop = scrollTarget;
  if (isNew) document.querySelector(".ki [data-sought]")?.scrollIntoView({ block: "center" });
  scrollTarget = focused = isNew = null;
  carryDrafts();
  document.documentElement.dataset.drawn = "true";
}

listen();

// Streamlit loads this module once, and calls this function after the last element of each draw.
export default function drawn() {
  requestAnimationFrame(() => requestAnimationFrame(settle));
}

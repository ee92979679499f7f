import { call, withQuery } from "./api.js";
import { byId, make, text } from "./dom.js";

const THEMES = ["system", "light", "dark"];
const STATES = { running: "Running", waiting: "Needs you", stopped: "Unfinished" };
let latestRequest = 0;

function when(time) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString([], isToday ? { timeStyle: "short" } : { dateStyle: "medium" });
}

export async function showHistory(workspace, currentId) {
  const mine = ++latestRequest;
  const found = await call("GET", withQuery("/conversations", { workspace })).catch(() => null);
  if (!found || mine !== latestRequest) return;
  const rows = found.map(({ id, title, updated, state }) => {
    const link = make(
      "a",
      { href: withQuery("/", { conversation: id }), title, ariaCurrent: id === currentId ? "page" : null },
      text("span", title || "Untitled"),
      text("small", when(updated), state in STATES && text(`span.${state}`, STATES[state])),
    );
    return text("li", link);
  });
  const focused = byId("history").querySelector("a:focus")?.getAttribute("href");
  byId("history").replaceChildren(...(rows.length ? rows : [text("li.muted", "No conversations yet.")]));
  rows.find((row) => row.firstChild.getAttribute("href") === focused)?.firstChild.focus();
}

/** On a phone the sidebar is a drawer. */
export function showDrawer(open) {
  document.body.classList.toggle("drawer", open);
  byId("menu").ariaExpanded = String(open);
  if (open) byId("new").focus();
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  localStorage.setItem("theme", theme);
  byId("theme").textContent = `Theme: ${theme}`;
  byId("theme").onclick = () => setTheme(THEMES[(THEMES.indexOf(theme) + 1) % THEMES.length]);
}

export function setUpSidebar() {
  setTheme(localStorage.getItem("theme") ?? THEMES[0]);
  byId("menu").onclick = () => showDrawer(true);
  byId("shade").onclick = () => showDrawer(false);
  addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || !document.body.classList.contains("drawer")) return;
    showDrawer(false);
    byId("menu").focus();
  });
}

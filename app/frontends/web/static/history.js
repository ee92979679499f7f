import { addressOf } from "./address.js";
import { call, explain, latestOnly, withQuery } from "./api.js";
import { byId, make, setText, text } from "./dom.js";

const PAGE = 20;
const TYPING_MS = 200;
const STATES = { running: "Running", waiting: "Needs you", stopped: "Unfinished" };
const read = latestOnly((query) => call("GET", withQuery("/conversations", query)));
let shown = {};
let offset = 0;

function when(time) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString([], isToday ? { timeStyle: "short" } : { dateStyle: "medium" });
}

function row({ id, title, updated, state }) {
  const link = make(
    "a",
    { href: addressOf(shown.workspace, id), title, ariaCurrent: id === shown.id ? "page" : null },
    text("span", title || "Untitled"),
    text("small", when(updated), state in STATES && text(`span.${state}`, STATES[state])),
  );
  return text("li", link);
}

export function showHistory(workspace, id) {
  if (workspace !== shown.workspace) offset = 0;
  shown = { workspace, id };
  return refreshHistory();
}

export async function refreshHistory() {
  const search = byId("search").value.toWellFormed();
  try {
    // One more than a page shows whether there is another.
    const found = await read({ workspace: shown.workspace, search, offset, limit: PAGE + 1 });
    if (!found) return;
    draw(found);
    setText(byId("history-note"), found.length ? "" : search.trim() ? "Nothing matches." : "No conversations yet.");
  } catch (error) {
    setText(byId("history-note"), explain(error));
  }
}

function draw(found) {
  const rows = found.slice(0, PAGE).map(row);
  const focused = byId("history").querySelector("a:focus")?.href;
  byId("history").replaceChildren(...rows);
  rows.find((each) => each.firstChild.href === focused)?.firstChild.focus();
  byId("pages").hidden = !offset && found.length <= PAGE;
  byId("newer").ariaDisabled = String(!offset);
  byId("older").ariaDisabled = String(found.length <= PAGE);
}

export function setUpHistory(go) {
  let typing = 0;
  byId("search").oninput = () => {
    offset = 0;
    setText(byId("history-note"), "Searching…");
    clearTimeout(typing);
    typing = setTimeout(refreshHistory, TYPING_MS);
  };
  for (const [id, step] of [["newer", -PAGE], ["older", PAGE]]) {
    byId(id).onclick = () => {
      if (byId(id).ariaDisabled === "true") return;
      byId(id).ariaDisabled = "true";
      offset = Math.max(0, offset + step);
      refreshHistory();
    };
  }
  byId("history").onclick = (event) => {
    const link = event.target.closest("a");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(link.href);
  };
}

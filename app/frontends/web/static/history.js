import { addressOf } from "./address.js";
import { call, explain, latestOnly, withQuery } from "./api.js";
import { byId, make, setText, text } from "./dom.js";

const PAGE = 20;
const SCANNED_AT_ONCE = 200;
const TYPING_MS = 200;
const STATES = { running: "Running", waiting: "Needs you", stopped: "Unfinished" };
const list = (query) => call("GET", withQuery("/conversations", query));
const read = latestOnly(readPage);
let shown = {};
let drawn = {};
let offset = 0;
/** The list stays with the open conversation's row, until the reader pages away from it. */
let followsCurrent = false;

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
  if (id !== shown.id) followsCurrent = true;
  shown = { workspace, id };
  return refreshHistory();
}

export function revealCurrentRow() {
  byId("history").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
}

export async function refreshHistory() {
  const search = byId("search").value.toWellFormed();
  try {
    const page = await read({ ...shown, search, offset, follows: followsCurrent && !search.trim() });
    if (!page) return;
    draw(page);
    setText(byId("history-note"), page.found.length ? "" : search.trim() ? "Nothing matches." : "No conversations yet.");
  } catch (error) {
    setText(byId("history-note"), explain(error));
  }
}

/** The page at `offset`, or with `follows` the one that has the conversation `id`. */
async function readPage({ workspace, id, search, offset, follows }) {
  // One more than a page shows whether there is another.
  const found = await list({ workspace, search, offset, limit: PAGE + 1 });
  const isMissing = follows && id && !found.slice(0, PAGE).some((each) => each.id === id);
  const index = isMissing ? await indexOf(workspace, id) : -1;
  if (index < 0) return { found, offset, search };
  return readPage({ workspace, search, offset: index - (index % PAGE) });
}

async function indexOf(workspace, id) {
  for (let from = 0; ; from += SCANNED_AT_ONCE) {
    const found = await list({ workspace, offset: from, limit: SCANNED_AT_ONCE });
    const index = found.findIndex((each) => each.id === id);
    if (index >= 0) return from + index;
    if (found.length < SCANNED_AT_ONCE) return -1;
  }
}

function draw(page) {
  const listed = page.found.slice(0, PAGE);
  const place = JSON.stringify([shown.workspace, page.search, page.offset]);
  const current = listed.find((each) => each.id === shown.id)?.id;
  offset = page.offset;
  followsCurrent = Boolean(current);
  drawRows(listed.map(row));
  byId("pages").hidden = !offset && page.found.length <= PAGE;
  byId("newer").ariaDisabled = String(!offset);
  byId("older").ariaDisabled = String(page.found.length <= PAGE);
  if (place !== drawn.place) byId("history").parentElement.scrollTop = 0;
  if (place !== drawn.place || current !== drawn.current) revealCurrentRow();
  drawn = { place, current };
}

function drawRows(rows) {
  const old = byId("history").children;
  // A row that is replaced between the press and the release of a click would lose the click.
  if (rows.length === old.length && rows.every((each, index) => each.isEqualNode(old[index]))) return;
  const focused = byId("history").querySelector("a:focus")?.href;
  byId("history").replaceChildren(...rows);
  rows.find((each) => each.firstChild.href === focused)?.firstChild.focus({ preventScroll: true });
}

function setUpSearch() {
  const field = byId("search");
  let typing = 0;
  field.oninput = () => {
    offset = 0;
    followsCurrent = !field.value.trim();
    setText(byId("history-note"), "Searching…");
    clearTimeout(typing);
    typing = setTimeout(refreshHistory, TYPING_MS);
  };
  // Escape empties the field first. The drawer closes at the next one.
  field.onkeydown = (event) => {
    if (event.key !== "Escape" || !field.value) return;
    event.stopPropagation();
    field.value = "";
    field.oninput();
  };
}

export function setUpHistory(go) {
  setUpSearch();
  for (const [id, step] of [["newer", -PAGE], ["older", PAGE]]) {
    byId(id).onclick = () => {
      if (byId(id).ariaDisabled === "true") return;
      byId(id).ariaDisabled = "true";
      offset = Math.max(0, offset + step);
      followsCurrent = false;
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

import { call, explain, latestOnly, withQuery } from "./api.js";
import { button, copyButton } from "./buttons.js";
import { byId, make, text } from "./dom.js";
import { highlight } from "./highlight.js";

const PAGE_LINES = 600;
const read = latestOnly((query) => call("GET", withQuery("/file", query)));

/** A link that opens the file in the viewer. */
export function sourceLink(path, start, label = path) {
  const link = make("a.source", { href: "#" }, label);
  Object.assign(link.dataset, start ? { path, start } : { path });
  return link;
}

export function setUpViewer(currentWorkspace) {
  addEventListener("click", (event) => {
    const link = event.target.closest("a.source");
    if (!link) return;
    event.preventDefault();
    const { path, start = 0, end = start } = link.dataset;
    openDialog(path);
    show({ workspace: currentWorkspace(), path, start: Number(start), end: Number(end) }, start - PAGE_LINES / 2);
  });
  byId("close-viewer").onclick = () => byId("viewer").close();
}

export function openDialog(title) {
  byId("viewer-title").textContent = title;
  byId("viewer-tools").replaceChildren();
  byId("viewer-body").replaceChildren(text("p.muted", "Loading…"));
  byId("viewer").showModal();
}

async function show(place, from) {
  const { workspace, path } = place;
  const first = Math.max(1, from);
  try {
    const page = await read({ workspace, path, start_line: first, limit: PAGE_LINES });
    if (page) draw(place, first, page);
  } catch (error) {
    byId("viewer-body").replaceChildren(text("p.problem", explain(error)));
  }
}

function draw(place, first, { lines, total_lines: total }) {
  const cells = lines.map((line) => text("td", line));
  const rows = cells.map((cell, index) => {
    const number = first + index;
    const isCited = number >= place.start && number <= place.end;
    return text(isCited ? "tr.cited" : "tr", text("td.number", String(number)), cell);
  });
  const last = first + lines.length - 1;
  const turn = (label, from) => button(label, () => show(place, from).then(() => byId("viewer-body").focus()), "small");
  const extent = place.start > total ? `It has no line ${place.start}: it ends at ${total}.` : `Lines ${first} to ${last} of ${total}, as it is now.`;
  const tools = [
    text("span.muted", extent),
    first > 1 && turn("Earlier", Math.min(first, total + 1) - PAGE_LINES),
    last < total && turn("Later", last + 1),
    copyButton(() => lines.join("\n")),
  ];
  byId("viewer-tools").replaceChildren(...tools.filter(Boolean));
  byId("viewer-body").replaceChildren(text("table.code", text("tbody", rows)));
  (byId("viewer-body").querySelector(".cited") ?? rows[0])?.scrollIntoView({ block: "center" });
  highlight(place.path, [cells]);
}

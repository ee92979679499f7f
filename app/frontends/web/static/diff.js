import { fold, text } from "./dom.js";

const OPEN_UP_TO_LINES = 300;

/** Hunks are counted out, because a removed line that begins with "-- " looks like a file's header. */
function parse(diff) {
  const files = [];
  let [old, fresh, oldLeft, freshLeft] = [0, 0, 0, 0];
  for (const line of diff.replace(/\n$/, "").split("\n")) {
    const file = files.at(-1);
    const hunk = line.match(/^@@ -(\d+),(\d+) \+(\d+),(\d+) @@/);
    if (line.startsWith("\\") && file) {
      file.rows.push({ kind: "note", code: line.slice(2) });
    } else if (oldLeft > 0 || freshLeft > 0) {
      const kind = { "+": "added", "-": "removed" }[line[0]] ?? "same";
      const row = { kind, sign: line[0], code: line.slice(1) };
      if (kind !== "added") [row.old, oldLeft] = [old++, oldLeft - 1];
      if (kind !== "removed") [row.fresh, freshLeft] = [fresh++, freshLeft - 1];
      file.rows.push(row);
    } else if (hunk && file) {
      [old, oldLeft, fresh, freshLeft] = hunk.slice(1).map(Number);
      if (file.rows.length) file.rows.push({ kind: "note", code: "…" });
    } else if (line.startsWith("--- ")) {
      files.push({ path: line.slice(6), rows: [], tag: line === "--- /dev/null" && "new" });
    } else if (line.startsWith("+++ ") && file) {
      Object.assign(file, line === "+++ /dev/null" ? { tag: "deleted" } : { path: line.slice(6) });
    } else if (line) {
      files.push({ path: line, rows: [] });
    }
  }
  return files;
}

const tableRow = ({ kind, old, fresh, sign, code }) =>
  text(
    `tr.${kind}`,
    text("td.number", old && String(old)),
    text("td.number", fresh && String(fresh)),
    text("td.sign", sign),
    text("td", code),
  );

function fileCard({ path, tag, rows }) {
  const lines = (kind) => rows.filter((row) => row.kind === kind).length;
  const card = fold("diff", [
    text("code.grow", path),
    tag && text("span.tag", tag),
    text("span.good", `+${lines("added")}`),
    text("span.bad", `−${lines("removed")}`),
  ]);
  const fill = () => {
    const body = text("tbody");
    for (const row of rows) body.append(tableRow(row));
    card.lastChild.replaceChildren(text("table", body));
  };
  card.open = rows.length <= OPEN_UP_TO_LINES;
  if (card.open) fill();
  else card.addEventListener("toggle", fill, { once: true });
  return card;
}

/** A unified diff as one card for each file. */
export const diffCards = (diff) => (diff ? parse(diff).map(fileCard) : []);

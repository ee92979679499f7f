import { copyButton } from "./buttons.js";
import { parseDiff } from "./diff-parse.js";
import { fold, text } from "./dom.js";
import { highlight, whenSeen } from "./highlight.js";

const OPEN_UP_TO_LINES = 300;
const SIGNS = { added: "+", removed: "-" };

const tableRow = ({ kind, old, fresh, code }) =>
  text(
    `tr.${kind}`,
    text("td.number", old && String(old)),
    text("td.number", fresh && String(fresh)),
    text("td.sign", SIGNS[kind]),
    text("td", code),
  );

/** Each side of each hunk is highlighted alone, since the two together are no valid code. */
function sides(body) {
  const hunks = [[]];
  for (const row of body.children) {
    if (row.className === "gap") hunks.push([]);
    else hunks.at(-1).push(row);
  }
  const side = (rows, own) => rows.filter((row) => row.matches(`.same, ${own}`)).map((row) => row.lastChild);
  return hunks.flatMap((rows) => [side(rows, ".removed"), side(rows, ".added")]);
}

function table({ path, rows }) {
  const body = text("tbody");
  for (const row of rows) body.append(tableRow(row));
  whenSeen(body, () => highlight(path, sides(body)));
  return text("table.code", body);
}

/** `controls` go beside Copy. */
export function fileCard(file, controls = []) {
  const { path, from, tag, rows } = file;
  const lines = (kind) => rows.filter((row) => row.kind === kind).length;
  const card = fold("diff", [
    text("code.path", from ? `${from} → ${path}` : path),
    tag && text("span.tag", tag),
    rows.length > 0 && text("span.tally.good", `+${lines("added")}`),
    rows.length > 0 && text("span.tally.bad", `−${lines("removed")}`),
  ]);
  const tools = text("div.tools", controls, rows.length > 0 && copyButton(() => file.text));
  const fill = () => card.lastChild.replaceChildren(rows.length ? table(file) : text("p.empty.muted", nothingToShow(tag)), tools);
  card.open = rows.length <= OPEN_UP_TO_LINES;
  if (card.open) fill();
  else card.addEventListener("toggle", fill, { once: true });
  return card;
}

function nothingToShow(tag) {
  if (/binary|large/.test(tag)) return "Its bytes are not shown.";
  return { moved: "Its text is the same.", new: "It is empty.", deleted: "It was empty." }[tag] ?? "Its lines are the same.";
}

/** A unified diff as one card for each file. */
export const diffCards = (diff) => (diff ? parseDiff(diff).map((file) => fileCard(file)) : []);

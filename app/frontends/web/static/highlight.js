import { call } from "./api.js";
import { make } from "./dom.js";

/** `pieces` are lists of cells, each list a stretch of the file. Cells stay plain if this fails. */
export async function highlight(path, pieces) {
  const source = (cells) => cells.map((cell) => cell.textContent).join("\n").toWellFormed();
  const found = await call("POST", "/highlight", { path, pieces: pieces.map(source) }).catch(() => []);
  found.forEach((lines, index) => pieces[index].forEach((cell, line) => paint(cell, lines[line] ?? [])));
}

function paint(cell, tokens) {
  if (tokens.map(([, words]) => words).join("") !== cell.textContent) return;
  cell.replaceChildren(...tokens.map(([className, words]) => (className ? make("span", { className }, words) : words)));
}

/** A long conversation has hundreds of diffs, most of them folded away. */
export function whenSeen(element, action) {
  const observer = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    observer.disconnect();
    action();
  });
  observer.observe(element);
}

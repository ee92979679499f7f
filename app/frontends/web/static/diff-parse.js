const CONTEXT = 3;

/** A unified diff as `{path, from, tag, rows, text}` for each file. `from` is the old path of one that moved. */
export const parseDiff = (diff) => withMoves(parse(diff));

/** Hunks are counted out, because a removed line that begins with "-- " looks like a file's header. */
function parse(diff) {
  const files = [];
  let [old, fresh, oldLeft, freshLeft] = [0, 0, 0, 0];
  for (const line of diff.replace(/\n$/, "").split("\n")) {
    const file = files.at(-1);
    const hunk = line.match(/^@@ -(\d+),(\d+) \+(\d+),(\d+) @@/);
    const binary = line.match(/^(Binary|Large) file (.*) differs$/);
    if (line.startsWith("\\") && file) {
      file.rows.push({ kind: "note", code: line.slice(2) });
    } else if (oldLeft > 0 || freshLeft > 0) {
      const kind = { "+": "added", "-": "removed" }[line[0]] ?? "same";
      const row = { kind, code: line.slice(1) };
      if (kind !== "added") [row.old, oldLeft] = [old++, oldLeft - 1];
      if (kind !== "removed") [row.fresh, freshLeft] = [fresh++, freshLeft - 1];
      file.rows.push(row);
    } else if (hunk && file) {
      [old, oldLeft, fresh, freshLeft] = hunk.slice(1).map(Number);
      if (file.rows.length) file.rows.push({ kind: "gap", code: "…" });
    } else if (line.startsWith("--- ")) {
      files.push({ path: line.slice(6), rows: [], text: "", tag: line === "--- /dev/null" && "new" });
    } else if (line.startsWith("+++ ") && file) {
      Object.assign(file, line === "+++ /dev/null" ? { tag: "deleted" } : { path: line.slice(6) });
    } else if (binary) {
      files.push({ path: binary[2], rows: [], text: "", tag: binary[1].toLowerCase() });
    }
    if (files.length) files.at(-1).text += `${line}\n`;
  }
  return files;
}

/** A deleted file and a new one are a move if at least half of their lines, at the start and end, are the same. */
function withMoves(files) {
  const added = new Set(files.filter((file) => file.tag === "new"));
  const moves = new Map();
  for (const gone of files.filter((file) => file.tag === "deleted")) {
    const candidates = [...added].map((file) => ({ file, ...overlap(gone, file) }));
    const best = candidates.filter(({ share }) => share >= 0.5).sort((one, other) => other.share - one.share)[0];
    if (!best) continue;
    added.delete(best.file);
    moves.set(gone, null).set(best.file, moved(gone, best));
  }
  return files.map((file) => (moves.has(file) ? moves.get(file) : file)).filter(Boolean);
}

const linesOf = (file) => file.rows.filter((row) => row.kind !== "note");
const nameOf = (file) => file.path.split("/").at(-1);

function overlap(gone, file) {
  const [old, fresh] = [linesOf(gone), linesOf(file)];
  const most = Math.min(old.length, fresh.length);
  let [head, tail] = [0, 0];
  while (head < most && old[head].code === fresh[head].code) head += 1;
  while (head + tail < most && old.at(-1 - tail).code === fresh.at(-1 - tail).code) tail += 1;
  const size = Math.max(old.length, fresh.length);
  // All empty files are alike, so only the name can tell.
  return { head, tail, share: size ? (head + tail) / size : Number(nameOf(gone) === nameOf(file)) };
}

function moved(gone, { file, head, tail }) {
  const [old, fresh] = [linesOf(gone), linesOf(file)];
  const edits = [...old.slice(head, old.length - tail), ...fresh.slice(head, fresh.length - tail)];
  const same = (shift) => (row) => ({ ...row, kind: "same", old: row.fresh + shift });
  const before = fresh.slice(Math.max(0, head - CONTEXT), head).map(same(0));
  const after = fresh.slice(fresh.length - tail).slice(0, CONTEXT).map(same(old.length - fresh.length));
  const rows = edits.length ? [...before, ...edits, ...after] : [];
  return { path: file.path, from: gone.path, tag: "moved", rows, text: gone.text + file.text };
}

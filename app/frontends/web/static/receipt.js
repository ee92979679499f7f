import { button, named } from "./buttons.js";
import { inFolder, list } from "./cards.js";
import { parseDiff } from "./diff-parse.js";
import { fileCard } from "./diff.js";
import { count, make, text } from "./dom.js";
import { describeRestore } from "./restoring.js";
import { sourceLink } from "./viewer.js";

const STATUSES = {
  answered: ["Answered", "muted"],
  passed: ["Passed", "good"],
  unchecked: ["Unchecked", "warn"],
  failed: ["Failed", "bad"],
  rejected: ["Rejected", "muted"],
  cancelled: ["Stopped", "muted"],
};
/** For the files of a run whose change is not on disk, by the state that the server gives them. */
const ABSENT = {
  undone: ["Undone", "undone"],
  kept: ["Your version stayed", "undone"],
  reverted: ["Reverted outside Mini Cursor", "undone"],
  restored: ["Restored", "muted"],
  changed: ["Edited again since, so no diff is shown", "muted"],
  forgotten: ["Too old to show or undo", "muted"],
};

function cost({ usage, elapsed }) {
  const tokens = `${count(usage.input_tokens, "token")} read, ${usage.output_tokens.toLocaleString("en")} written`;
  return `${count(usage.calls, "model call")} · ${tokens} · ${Math.round(elapsed || usage.seconds)} s`;
}

function absentLines(absent) {
  return Object.entries(ABSENT).flatMap(([state, [label, kind]]) => {
    const paths = absent.filter((file) => file.state === state).map((file) => file.path);
    return paths.length ? text(`p.${kind}`, `${label}: ${paths.join(", ")}`) : [];
  });
}

/** How a run ended. The server says how its files stand now and what can be done, and this only draws that. */
export class Receipt {
  #summary = text("p");
  #files = text("div.files");
  #note = make("span.muted", { role: "status" });
  #undo = button("Undo", () => this.#move("undo", {}));
  #redo = button("Redo", () => this.#move("redo", {}));
  #retry = button("Retry", () => this.#run.retry());
  #refreshing = Promise.resolve();
  #drawn = "";
  #run;

  /** `run` is the actions of its `RunView`. */
  constructor(done, run) {
    [this.done, this.#run] = [done, run];
    this.#undo.hidden = this.#redo.hidden = this.#retry.hidden = true;
    this.#summary.textContent = done.resumable ? "" : done.summary;
    const [label, tone] = STATUSES[done.status] ?? [done.status, "muted"];
    const isPlain = done.status === "answered" && !done.summary;
    this.element = isPlain
      ? text("p.cost", cost(done))
      : text(
          "section.card.receipt",
          text("div.outcome", text(`h2.badge.${tone}`, label), this.#summary, inFolder(run.workspace)),
          this.#files,
          list("ul", "Findings", done.findings?.map((finding, index) => this.#finding(finding, index + 1))),
          list("ul", "Proved by", done.proved_by),
          list("ul", "Checked", done.checks),
          list("ul", "Not checked", done.not_checked),
          text("div.row", text("p.cost", cost(done)), text("div.actions", this.#note, this.#retry, this.#redo, this.#undo)),
        );
    this.element.dataset.status = done.status;
  }

  /** A task that can be resumed has its Retry beside the composer. */
  offerRetry(isPossible) {
    this.#retry.hidden = !isPossible || this.done.status !== "failed" || this.done.resumable;
  }

  /** An answer has no files, so a long conversation of them costs no request. Replies are drawn in order. */
  refresh() {
    if (this.done.status === "answered" && !this.done.changed_files.length) return this.#refreshing;
    this.#refreshing = this.#refreshing.then(async () => this.#draw(await this.#run.changes()));
    return this.#refreshing;
  }

  #draw(changes) {
    // Drawing the same again would undo the reader's folding.
    if (!changes || this.#drawn === JSON.stringify(changes)) return;
    this.#drawn = JSON.stringify(changes);
    const focused = this.element.contains(document.activeElement) && document.activeElement;
    this.#summary.textContent = changes.summary;
    this.#note.textContent = "";
    this.#files.replaceChildren(...absentLines(changes.absent), ...this.#cards(changes));
    this.#redo.textContent = changes.absent.some((file) => file.state === "restored") ? "Apply the best attempt" : "Redo";
    this.#undo.hidden = !changes.can_undo;
    this.#redo.hidden = !changes.can_redo;
    if (focused && (focused.hidden || !focused.isConnected)) (changes.can_redo ? this.#redo : this.#undo).focus();
  }

  /** A move is two files of the diff, and one card. */
  #cards({ files, can_undo_file: canUndo }) {
    const byPath = new Map(files.map((file) => [file.path, file]));
    const origins = new Set(files.map((file) => file.moved_from));
    const diffs = files.filter((file) => !origins.has(file.path)).map((file) => (byPath.get(file.moved_from)?.diff ?? "") + file.diff);
    return diffs.flatMap(parseDiff).map((file) => {
      const { is_new: isNew, is_deleted: isDeleted } = byPath.get(file.path) ?? {};
      const hasText = !["binary", "large"].includes(file.tag);
      if (!hasText && (isNew || isDeleted)) file.tag = `${isNew ? "new" : "deleted"} ${file.tag}`;
      const firstLine = file.rows.find((row) => row.kind === "added")?.fresh;
      const undo = button("Undo this file", () => this.#move("undo", { path: file.path }), "quiet.small");
      return fileCard(file, [hasText && !isDeleted && sourceLink(file.path, firstLine, "Open"), canUndo && named(`Undo this file: ${file.path}`, undo)]);
    });
  }

  #finding({ path, line, severity, problem }, number) {
    const fix = button("Fix", () => this.#run.send(`Fix this bug in @"${path}", at line ${line}: ${problem}`), "small");
    const place = sourceLink(path, line, `${path}:${line}`);
    return text("div.finding", text("span", `${number}. `, place, ` (${severity})`), named(`Fix finding ${number}`, fix));
  }

  async #move(verb, options) {
    this.#note.textContent = "Working…";
    const moved = await this.#run.move(verb, options);
    this.#note.textContent = moved ? describeRestore(moved) : "";
    if (moved?.is_held && !options.path) {
      const label = moved.conflicts.length ? "Do the rest" : "Count it as undone";
      this.#note.append(" ", button(label, () => this.#move(verb, { partial: true })));
    }
  }
}

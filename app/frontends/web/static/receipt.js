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
const RESTORED = "The files were restored";

function cost({ usage, elapsed }) {
  const tokens = `${count(usage.input_tokens, "token")} read, ${usage.output_tokens.toLocaleString("en")} written`;
  return `${count(usage.calls, "model call")} · ${tokens} · ${Math.round(elapsed || usage.seconds)} s`;
}

/** A summary is written for the terminal, at the moment when its run ended. */
function summaryOf({ status, summary }, isApplied) {
  if (status === "cancelled") return "";
  const words = summary.replace("`--continue` resumes", "Retry resumes").replace(/; `mini-cursor redo` applies[^.]*/, "");
  return isApplied && words.includes(RESTORED) ? `${words.split(RESTORED)[0]}The best attempt is applied all the same.` : words;
}

/** How a run ended. Its diff comes from the journal, so it shows the files as they stand. */
export class Receipt {
  #summary = text("p");
  #files = text("div.files");
  #note = make("span.muted", { role: "status" });
  #button = button("", () => this.#move(this.#verb, {}));
  #retry = button("Retry", () => this.#run.retry());
  #verb = "undo";
  #drawn = "";
  #run;

  /** `run` is the actions of its `RunView`. */
  constructor(done, run) {
    [this.done, this.#run] = [done, run];
    this.#button.hidden = this.#retry.hidden = true;
    this.#summary.textContent = summaryOf(done, false);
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
          text("div.row", text("p.cost", cost(done)), text("div.actions", this.#note, this.#retry, this.#button)),
        );
    this.element.dataset.status = done.status;
  }

  /** A task that can be resumed has its Retry beside the composer. */
  offerRetry(isPossible) {
    this.#retry.hidden = !isPossible || this.done.status !== "failed" || this.done.resumable;
  }

  async refresh() {
    const changes = await this.#run.changes();
    // Drawing the same again would undo the reader's folding.
    if (!changes || this.#drawn === JSON.stringify(changes)) return;
    this.#drawn = JSON.stringify(changes);
    const hadFocus = this.#files.contains(document.activeElement);
    const changed = this.done.changed_files;
    const gone = changed.filter((path) => !changes.files.some((file) => file.path === path));
    const isOnRecord = changes.can_redo || changes.files.length > 0;
    const undone = gone.length > 0 && text("p.undone", `${isOnRecord ? "Undone" : "Undone, or too old to show"}: ${gone.join(", ")}`);
    this.#files.replaceChildren(...[undone, ...this.#cards(changes)].filter(Boolean));
    this.#summary.textContent = summaryOf(this.done, changes.files.length > 0 && !changes.can_redo);
    this.#verb = changes.can_undo ? "undo" : "redo";
    const again = changed.length ? "Redo" : "Apply the best attempt";
    this.#button.textContent = changes.can_undo ? "Undo" : again;
    this.#button.hidden = !changes.can_undo && !changes.can_redo;
    if (hadFocus) this.#button.focus();
  }

  #cards({ files, can_undo: canUndo }) {
    const parsed = parseDiff(files.map((file) => file.diff).join(""));
    return parsed.map((file) => {
      const { is_new: isNew, is_deleted: isDeleted } = files.find((each) => each.path === file.path) ?? {};
      if (file.tag === "binary" && (isNew || isDeleted)) file.tag = `${isNew ? "new" : "deleted"} binary`;
      const firstLine = file.rows.find((row) => row.kind === "added")?.fresh;
      const canOpen = !isDeleted && !String(file.tag).includes("binary");
      const undo = button("Undo this file", () => this.#undoFile(file), "quiet.small");
      const controls = [canOpen && sourceLink(file.path, firstLine, "Open"), canUndo && parsed.length > 1 && named(`Undo ${file.path}`, undo)];
      return fileCard(file, controls);
    });
  }

  /** Of a move, the old path comes back first, so that its text is on disk whatever happens next. */
  async #undoFile({ from, path }) {
    for (const each of [from, path].filter(Boolean)) {
      if (!(await this.#move("undo", { path: each }))) return;
    }
  }

  #finding({ path, line, severity, problem }, number) {
    const fix = button("Fix", () => this.#run.send(`Fix this bug in @"${path}", at line ${line}: ${problem}`), "small");
    const place = sourceLink(path, line, `${path}:${line}`);
    return text("div.finding", text("span", `${number}. `, place, ` (${severity})`), named(`Fix finding ${number}`, fix));
  }

  /** Resolves to whether anything moved. */
  async #move(verb, options) {
    this.#note.textContent = "Working…";
    const moved = await this.#run.move(verb, options);
    this.#note.textContent = moved ? describeRestore(moved) : "";
    if (moved?.is_held && !options.path) {
      const label = moved.conflicts.length ? "Do the rest" : "Count it as undone";
      this.#note.append(" ", button(label, () => this.#move(verb, { partial: true })));
    }
    return Boolean(moved) && !moved.is_held;
  }
}

import { list } from "./cards.js";
import { diffCards } from "./diff.js";
import { button, count, make, text } from "./dom.js";

const STATUSES = {
  answered: ["Answered", "good"],
  passed: ["Passed", "good"],
  unchecked: ["Unchecked", "warn"],
  failed: ["Failed", "bad"],
  rejected: ["Rejected", "muted"],
  cancelled: ["Stopped", "muted"],
};

function cost({ usage, elapsed }) {
  const tokens = `${count(usage.input_tokens, "token")} read, ${usage.output_tokens.toLocaleString("en")} written`;
  return `${count(usage.calls, "model call")} · ${tokens} · ${Math.round(elapsed || usage.seconds)} s`;
}

/** How a run ended. Its diff comes from the journal, so it shows the files as they stand. */
export class Receipt {
  #files = text("div.files");
  #note = make("span.muted", { role: "status" });
  #button = button("", () => this.#move(false));
  #verb = "undo";
  #drawn = "";
  #done;
  #run;

  /** `run` has `changes()` and `move(verb, partial)`. */
  constructor(done, run) {
    [this.#done, this.#run] = [done, run];
    this.#button.hidden = true;
    const [label, tone] = STATUSES[done.status] ?? [done.status, "muted"];
    const isPlain = done.status === "answered" && !done.summary;
    this.element = isPlain
      ? text("p.cost", cost(done))
      : text(
          "section.card.receipt",
          text("div.outcome", text(`h2.badge.${tone}`, label), done.status !== "cancelled" && text("p", done.summary)),
          this.#files,
          list("ul", "Proved by", done.proved_by ?? []),
          list("ul", "Checked", done.checks),
          list("ul", "Not checked", done.not_checked),
          text("div.row", text("p.cost", cost(done)), text("div.actions", this.#note, this.#button)),
        );
    this.element.dataset.status = done.status;
  }

  async refresh() {
    const changes = await this.#run.changes();
    // Drawing the same again would undo the reader's folding.
    if (!changes || this.#drawn === JSON.stringify(changes)) return;
    this.#drawn = JSON.stringify(changes);
    const changed = this.#done.changed_files;
    const cards = changes.files.flatMap((file) => diffCards(file.diff));
    const gone = `${changes.can_redo ? "Undone" : "Undone, or too old to show"}: ${changed.join(", ")}`;
    this.#files.replaceChildren(...(cards.length || !changed.length ? cards : [text("p.undone", gone)]));
    this.#verb = changes.can_undo ? "undo" : "redo";
    const again = changed.length ? "Redo" : "Apply the best attempt";
    this.#button.textContent = changes.can_undo ? "Undo" : again;
    this.#button.hidden = !changes.can_undo && !changes.can_redo;
  }

  async #move(partial) {
    const moved = await this.#run.move(this.#verb, partial);
    const kept = moved?.conflicts.join(", ");
    if (moved?.is_held) {
      const why = kept ? `Nothing was changed: your later edits in ${kept} are in the way.` : "The edits are gone already, as after git stash.";
      const label = kept ? "Do the rest" : "Count it as undone";
      this.#note.replaceChildren(`${why} `, button(label, () => this.#move(true)));
      return;
    }
    const facts = [
      moved?.removed.length && `Removed: ${moved.removed.join(", ")}.`,
      kept && `Kept your later edits in: ${kept}.`,
      moved?.copies && `Copies of the files that changed while commands ran: ${moved.copies}`,
    ];
    this.#note.textContent = facts.filter(Boolean).join(" ");
  }
}

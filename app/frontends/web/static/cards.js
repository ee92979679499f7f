import { folderName } from "./address.js";
import { block } from "./buttons.js";
import { diffCards } from "./diff.js";
import { count, fold, make, text } from "./dom.js";

const MAIN_ARGUMENTS = ["path", "name", "new_name", "new_path", "pattern", "query", "command"];
const CHECK_STAGES = { before: "Before", traced: "Traced", candidate: "Candidate", after: "After", review: "Check" };
const MARKS = new Map([
  [true, ["good", "✓", "succeeded"]],
  [false, ["bad", "✕", "failed"]],
]);

/** Anything but true or false says that the outcome is not known. */
export function mark(ok) {
  const [tone, sign, ariaLabel] = MARKS.get(ok) ?? ["muted", "–", "no verdict"];
  return make(`span.mark.${tone}`, { role: "img", ariaLabel }, sign);
}

export const inFolder = (workspace) => text("span.where", "in ", make("code", { title: workspace }, folderName(workspace)));

export const list = (tag, heading, entries) =>
  entries?.length > 0 && text("div.part", text("h4", heading), text(tag, entries.map((each) => text("li", each))));

export function planCard(plan, workspace) {
  const names = (entries) => entries?.map((entry) => text("code", entry));
  return text(
    "section.card.plan",
    text("div.row", text("h2", "Plan"), inFolder(workspace)),
    text("h3", plan.objective),
    plan.steps?.length > 0 && text("ol", plan.steps.map((step) => text("li", step))),
    list("ul.chips", "Files", names(plan.files_to_change)),
    list("ul.chips", "Suspects", names(plan.suspects)),
    list("ul.chips", "Commands", names(plan.commands)),
    list("ul", "Risks", plan.risks),
  );
}

export const checkLine = (check) =>
  text(
    "p.line.check",
    mark(check.stage === "traced" ? null : check.ok),
    text("span", text("b", CHECK_STAGES[check.stage] ?? check.stage), " ", text("code", check.command), " ", check.summary),
  );

/** A call's arguments. Each of several `edits` gets rows of its own. */
function entriesOf({ edits, ...others }) {
  const rowsOf = (edit, index) => Object.entries(edit).map(([key, value]) => [`${key} ${index + 1}`, value]);
  const isList = Array.isArray(edits) && edits.every((edit) => edit instanceof Object);
  const more = isList ? edits.flatMap(rowsOf) : [["edits", edits]];
  return [...Object.entries(others), ...(edits === undefined ? [] : more)];
}

export class ToolCard {
  #mark = text("span.mark.spinner");
  #arguments;
  #diff = "";
  #diffs = text("div.files");

  constructor({ name, arguments: given }) {
    const main = MAIN_ARGUMENTS.filter((key) => key in given).map((key) => given[key]);
    const shown = (value) => (typeof value === "string" ? value : JSON.stringify(value));
    const rows = entriesOf(given).map(([key, value]) => [text("dt", key), text("dd", shown(value))]);
    this.#arguments = text("dl.arguments", ...rows);
    const heading = [text("b", name), text("code.grow", main.map(shown).join(" ")), this.#mark];
    this.element = fold("tool", heading, this.#arguments, this.#diffs);
  }

  /** The diff says all that an edit's arguments do. */
  addDiff(diff) {
    this.#arguments.remove();
    this.#diff += diff;
  }

  end(ok, content) {
    this.element.lastChild.append(block(text(ok === false ? "pre.output.bad" : "pre.output", content)));
    this.#setMark(ok);
  }

  get isOpen() {
    return this.#mark.matches(".spinner");
  }

  /** Its task is over. If it has no result, it was cut off. */
  abandon() {
    if (this.isOpen) this.#setMark(null);
  }

  isJudgedBy(check) {
    return check.stage === "candidate" && Boolean(this.#diff);
  }

  judge(check) {
    this.element.querySelector("summary b").textContent = check.summary;
    this.element.lastChild.append(checkLine(check));
    this.#setMark(check.ok);
  }

  #setMark(ok) {
    // A move comes as two diffs, so they are drawn together, once the call has ended.
    if (this.isOpen) this.#diffs.append(...diffCards(this.#diff));
    const old = this.#mark;
    old.replaceWith((this.#mark = mark(ok)));
  }
}

/** A small model may try many repairs. They share one card. */
export class Candidates {
  #heading = text("b");
  #latest = text("span.grow.muted");
  #mark = text("span");
  #tried = new Set();
  element = fold("candidates", [this.#heading, this.#latest, this.#mark]);

  add(element) {
    this.element.lastChild.append(element);
  }

  judge(tool, check) {
    this.add(tool.element);
    tool.judge(check);
    this.#tried.add(tool);
    this.#heading.textContent = `Tried ${count(this.#tried.size, "candidate")}`;
    this.#latest.textContent = `last: ${check.summary}`;
    this.#mark.replaceChildren(mark(check.ok));
  }
}

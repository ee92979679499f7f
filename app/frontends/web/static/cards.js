import { folderName } from "./address.js";
import { block } from "./buttons.js";
import { diffCards } from "./diff.js";
import { count, fold, make, text } from "./dom.js";
import { prose } from "./markdown.js";
import { sourceLink } from "./viewer.js";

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
  entries?.length > 0 && text("div.part", text("h3", heading), text(tag, entries.map((each) => text("li", each))));

/** One Markdown list. The indent keeps an entry's later lines inside it. */
const markdownList = (entries, markerOf) =>
  entries.map((entry, index) => markerOf(index) + entry.trim().replaceAll("\n", `\n${" ".repeat(markerOf(index).length)}`)).join("\n");

/** The files and commands are what is approved, so they are shown literally. */
export function planCard(plan, workspace) {
  const names = (entries) => entries?.map((entry) => text("code", entry));
  const steps = markdownList(plan.steps ?? [], (index) => `${index + 1}. `);
  const risks = markdownList(plan.risks ?? [], () => "- ");
  return text(
    "section.card.plan",
    text("div.row", text("h2", "Plan"), inFolder(workspace)),
    prose("h3", plan.objective, workspace),
    steps && prose("div.steps", steps, workspace),
    list("ul.chips", "Files", names(plan.files_to_change)),
    list("ul.chips", "Suspects", names(plan.suspects)),
    list("ul.chips", "Commands", names(plan.commands)),
    risks && text("div.part", text("h3", "Risks"), prose("div.risks", risks, workspace)),
  );
}

/** Notices put commands and names between backticks. */
export function noticeLine(words) {
  const parts = words.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? text("code", part) : part));
  return text("p.line.muted", text("span", parts));
}

/** What the model was given between tasks: the output of the user's command, or a summary. */
export function asideCard({ kind, text: words }, workspace) {
  const isSummary = kind === "summary";
  const title = isSummary ? "Summary of the turns above" : words.split("\n")[0];
  const body = isSummary ? prose("div.summary", words, workspace) : block(text("pre.output", words));
  const heading = [text("b.grow", title), text("span.muted", "for the model")];
  return Object.assign(fold("aside", heading, body), { open: true });
}

export const checkLine = (check) =>
  text(
    "p.line.check",
    mark(check.stage === "traced" ? null : check.ok),
    text("span", text("b", CHECK_STAGES[check.stage] ?? check.stage), " ", text("code", check.command), " ", check.summary),
  );

/** A language server's errors. Each line is `path:line: message`, or says how many more there are. */
export function errorsCard(lines) {
  const entry = (words) => {
    const [, path, line, message] = words.match(/^(.+?):(\d+): (.*)$/) ?? [];
    return path ? text("li", sourceLink(path, line, `${path}:${line}`), " ", message) : text("li.muted", words);
  };
  return text("div.diagnostics", text("b.bad", "New errors"), text("ul", lines.map(entry)));
}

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
  #title;
  #aside = text("span.grow.muted");
  #steps = text("div.substeps");
  #step = null;

  constructor({ title, arguments: given }) {
    this.#title = make("span.title", { title }, title);
    const shown = (value) => (typeof value === "string" ? value : JSON.stringify(value));
    const rows = entriesOf(given).map(([key, value]) => [text("dt", key), text("dd", shown(value))]);
    this.#arguments = text("dl.arguments", ...rows);
    this.element = fold("tool", [this.#title, this.#aside, this.#mark], this.#arguments, this.#steps, this.#diffs);
  }

  /** A call by the sub-agent that this call has started. */
  addStep(call) {
    this.#step?.abandon();
    this.#step = new ToolCard(call);
    this.addInside(this.#step.element);
    const steps = count(this.#steps.querySelectorAll(".tool").length, "step");
    this.#aside.replaceChildren(text("span", `Sub-agent, ${steps}`), text("span.latest", `: ${call.title}`));
  }

  addInside(element) {
    this.#steps.append(element);
  }

  /** The diff says all that an edit's arguments do. */
  addDiff(diff) {
    this.#arguments.remove();
    this.#diff += diff;
  }

  /** Takes this call's result, or that of its sub-agent's call. An edit's `title` ends in its counts of lines. */
  end(ok, { content, title = "", parent }) {
    if (parent) return this.#step?.end(ok, { content, title });
    const counts = title.slice(this.#title.textContent.length).match(/ [+−]\d+/g) ?? [];
    this.#title.after(...counts.map((each) => text(`span.tally.${each.includes("+") ? "good" : "bad"}`, each)));
    this.element.lastChild.append(block(text(ok === false ? "pre.output.bad" : "pre.output", content)));
    this.#setMark(ok);
  }

  get isOpen() {
    return this.#mark.matches(".spinner");
  }

  /** Its task is over. If it has no result, it was cut off. */
  abandon() {
    this.#step?.abandon();
    if (this.isOpen) this.#setMark(null);
  }

  isJudgedBy(check) {
    return check.stage === "candidate" && Boolean(this.#diff);
  }

  judge(check) {
    this.#aside.textContent = check.summary;
    this.element.lastChild.append(checkLine(check));
    this.#setMark(check.ok);
  }

  #setMark(ok) {
    // A move comes as two diffs, so they are drawn together, once the call has ended.
    if (this.isOpen) this.#diffs.append(...diffCards(this.#diff));
    this.#aside.querySelector(".latest")?.remove();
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

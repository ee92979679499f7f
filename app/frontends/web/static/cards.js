import { diffCards } from "./diff.js";
import { count, fold, text } from "./dom.js";

const MAIN_ARGUMENTS = ["path", "name", "new_name", "new_path", "pattern", "query", "command"];
const CHECK_STAGES = { before: "Before", traced: "Traced", candidate: "Candidate", after: "After" };

export const mark = (ok) => {
  const element = text(ok ? "span.mark.good" : "span.mark.bad", ok ? "✓" : "✕");
  return Object.assign(element, { role: "img", ariaLabel: ok ? "succeeded" : "failed" });
};

export const list = (tag, heading, entries) =>
  entries?.length > 0 && text("div.part", text("h4", heading), text(tag, entries.map((each) => text("li", each))));

export function planCard(plan) {
  const names = (entries) => entries?.map((entry) => text("code", entry));
  return text(
    "section.card.plan",
    text("h2", "Plan"),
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
    mark(check.ok),
    text("span", text("b", CHECK_STAGES[check.stage] ?? check.stage), " ", text("code", check.command), " ", check.summary),
  );

export class ToolCard {
  #mark = text("span.mark.spinner");
  #arguments;

  constructor({ name, arguments: given }) {
    const main = MAIN_ARGUMENTS.filter((key) => key in given).map((key) => given[key]);
    const shown = (value) => (typeof value === "string" ? value : JSON.stringify(value));
    const rows = Object.entries(given).map(([key, value]) => [text("dt", key), text("dd", shown(value))]);
    this.#arguments = text("dl.arguments", ...rows);
    const heading = [text("b", name), text("code.grow", main.map(shown).join(" ")), this.#mark];
    this.element = fold("tool", heading, this.#arguments);
  }

  /** The diff says all that an edit's arguments do. */
  addDiff(diff) {
    this.#arguments.remove();
    this.element.lastChild.append(...diffCards(diff));
  }

  end(ok, content) {
    this.element.lastChild.append(text(ok ? "pre.output" : "pre.output.bad", content));
    this.#setMark(ok);
  }

  judge(check) {
    this.element.querySelector("summary b").textContent = check.summary;
    this.element.lastChild.append(checkLine(check));
    this.#setMark(check.ok);
  }

  #setMark(ok) {
    const old = this.#mark;
    old.replaceWith((this.#mark = mark(ok)));
  }
}

/** A weak model may try dozens of repairs. They share one card. */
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

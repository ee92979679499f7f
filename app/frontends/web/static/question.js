import { button } from "./buttons.js";
import { diffCards } from "./diff.js";
import { make, text } from "./dom.js";
import { Markdown } from "./markdown.js";
import { userWords } from "./pictures.js";

export const HEADINGS = { trust: "Permission", command: "Command", write: "Edit", stuck: "Stuck", clarify: "The model asks", limit: "Limit reached" };
const LABELS = {
  yes: "Approve",
  no: "Reject",
  each: "Approve, and show each edit",
  conversation: "Allow in this conversation",
  always: "Always allow",
  never: "Never",
  keep: "Keep this attempt",
  restore: "Restore the files",
};
const OWN_LABELS = { stuck: { no: "Give up" }, limit: { yes: "Go on", no: "Stop, and keep the work" } };
const WITHOUT_FEEDBACK = ["trust", "limit"];
const VERDICTS = {
  good: /^(y|yes|once|e|each|conversation|always)$/i,
  warn: /^keep$/i,
  bad: /^(n|no|never|restore|)$/i,
};

function choices({ kind, options = [], diff }) {
  if (kind === "clarify") return [];
  if (kind === "stuck") return diff ? ["keep", "restore"] : ["no"];
  return ["yes", "no", ...options.filter((option) => option !== "once")];
}

/** Only the model's own question is Markdown. The others quote commands and paths, which must show as they are. */
function asked({ kind, summary }, workspace) {
  if (kind !== "clarify") return text("p.asked", summary);
  const view = new Markdown(workspace, "div.asks");
  view.add(summary);
  return view.element;
}

/** What is asked, and its buttons. Words are typed in the composer. `reply` resolves to whether a choice was taken. */
export class Question {
  #controls;
  #ownLabels;
  #choices;

  constructor(question, reply, workspace) {
    [this.id, this.kind] = [question.id, question.kind];
    this.#ownLabels = OWN_LABELS[question.kind] ?? {};
    this.#choices = choices(question);
    const choose = async (choice) => {
      this.#controls.disabled = true;
      this.element.focus({ preventScroll: true });
      this.#controls.disabled = await reply(this, choice);
    };
    const buttons = this.#choices.map((choice, index) =>
      button(this.#ownLabels[choice] ?? LABELS[choice] ?? choice, () => choose(choice), index ? "" : "primary"),
    );
    this.#controls = text("fieldset", buttons.length ? text("div.actions", buttons) : text("p.muted", "Type your answer below."));
    this.element = make(
      "div.question",
      { tabIndex: -1, role: "group", ariaLabel: "Question" },
      diffCards(question.diff),
      asked(question, workspace),
      this.#controls,
    );
  }

  get takesFeedback() {
    return !WITHOUT_FEEDBACK.includes(this.kind);
  }

  /** Whether words in the composer go along with a button. Each of Stuck's buttons ends the task. */
  get takesNote() {
    return this.takesFeedback && this.kind !== "stuck";
  }

  isAnsweredBy(words) {
    const word = words.trim().toLowerCase();
    return this.takesFeedback || /^(y|ok|n|)$/.test(word) || this.#choices.includes(word);
  }

  answered(words) {
    const verdict = this.kind !== "clarify" && Object.keys(VERDICTS).find((name) => VERDICTS[name].test(words.trim()));
    const label = this.#ownLabels[words] ?? { yes: "Approved", no: "Rejected" }[words] ?? LABELS[words] ?? words;
    this.close(verdict ? text(`p.verdict.${verdict}`, label) : userWords(words));
  }

  close(outcome = text("p.verdict.muted", "Not answered")) {
    this.#controls.replaceWith(outcome);
    this.element.classList.add("closed");
  }
}

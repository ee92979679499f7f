import { block, button } from "./buttons.js";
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
/** The words that the server takes for a choice, as in schemas/approval.py. */
const SYNONYMS = {
  yes: ["y", "yes", "ok", "okay", "approve", "sure", "go ahead"],
  no: ["", "n", "no", "reject", "cancel", "stop"],
};
const TONES = { keep: "warn", no: "bad", never: "bad", restore: "bad" };

function choices({ kind, options = [], diff }) {
  if (kind === "clarify") return [];
  if (kind === "stuck") return diff ? ["keep", "restore"] : ["no"];
  return ["yes", "no", ...options.filter((option) => option !== "once")];
}

/** Only the model's own question is Markdown. The others quote commands and paths, which must show as they are. */
function asked({ kind, summary }, workspace) {
  const lines = summary.split("\n");
  // Between its first line and its last, Stuck quotes what the checks printed.
  if (kind === "stuck" && lines.length > 2) {
    return [text("p.asked", lines[0]), block(text("pre.output", lines.slice(1, -1).join("\n"))), text("p.asked", lines.at(-1))];
  }
  if (kind !== "clarify") return text("p.asked", summary);
  const view = new Markdown(workspace, "div.asks");
  view.add(summary);
  return view.element;
}

/** What is asked, and its buttons. Words are typed in the composer. `reply` resolves to whether a choice was taken. */
export class Question {
  #controls;
  #ownLabels;
  #options;

  constructor(question, reply, workspace) {
    [this.id, this.kind] = [question.id, question.kind];
    this.#ownLabels = OWN_LABELS[question.kind] ?? {};
    this.#options = question.options ?? [];
    const choose = async (choice) => {
      this.#controls.disabled = true;
      this.element.focus({ preventScroll: true });
      this.#controls.disabled = await reply(this, choice);
    };
    const buttons = choices(question).map((choice, index) =>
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

  /** The choice that the words make, if they are nothing more than that. */
  choiceIn(words) {
    if (this.kind === "clarify") return null;
    const word = words.trim().toLowerCase().replace(/[.!]+$/, "").replace(/^(e|(yes,? )?show each edit)$/, "each");
    if (this.#options.includes(word)) return word;
    if (SYNONYMS.no.includes(word)) return "no";
    const yes = this.kind === "stuck" ? ["y", "yes"] : SYNONYMS.yes;
    return yes.includes(word) ? "yes" : null;
  }

  isAnsweredBy(words) {
    return this.takesFeedback || Boolean(this.choiceIn(words));
  }

  answered(words) {
    const choice = this.choiceIn(words);
    const label = this.#ownLabels[words] ?? { yes: "Approved", no: "Rejected" }[words] ?? LABELS[words] ?? words;
    this.close(choice ? text(`p.verdict.${TONES[choice] ?? "good"}`, label) : userWords(words));
  }

  close(outcome = text("p.verdict.muted", "Not answered")) {
    this.#controls.replaceWith(outcome);
    this.element.classList.add("closed");
  }
}

import { button } from "./buttons.js";
import { diffCards } from "./diff.js";
import { make, text } from "./dom.js";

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
const PLACEHOLDERS = { plan: "Or ask about the plan, or say what to change", stuck: "Or give a hint to go on", clarify: "Your answer" };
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

/** What is asked, and the controls that answer it. `reply` resolves to whether the answer was taken. */
export class Question {
  #controls;
  #takesAnyText;
  #ownLabels;

  constructor(question, reply) {
    this.id = question.id;
    this.#takesAnyText = question.kind === "clarify";
    this.#ownLabels = OWN_LABELS[question.kind] ?? {};
    const answer = async (words, note = "") => {
      this.#controls.disabled = true;
      this.element.focus({ preventScroll: true });
      this.#controls.disabled = await reply(question.id, words, note);
    };
    const typed = () => this.#controls.querySelector("input")?.value ?? "";
    const buttons = choices(question).map((choice, index) =>
      button(this.#ownLabels[choice] ?? LABELS[choice] ?? choice, () => answer(choice, typed()), index ? "" : "primary"),
    );
    this.#controls = text(
      "fieldset",
      text("div.actions", buttons),
      !WITHOUT_FEEDBACK.includes(question.kind) && feedbackForm(question.kind, answer),
    );
    this.element = make(
      "div.question",
      { tabIndex: -1, role: "group", ariaLabel: "Question" },
      diffCards(question.diff),
      text("p.asked", question.summary),
      this.#controls,
    );
  }

  answered(words) {
    const verdict = !this.#takesAnyText && Object.keys(VERDICTS).find((name) => VERDICTS[name].test(words.trim()));
    const said = this.#ownLabels[words] ?? { yes: "Approved", no: "Rejected" }[words] ?? LABELS[words] ?? words;
    this.close(verdict ? text(`p.verdict.${verdict}`, said) : text("p.verdict", "You said: ", text("q", words)));
  }

  close(outcome = text("p.verdict.muted", "Not answered")) {
    this.#controls.replaceWith(outcome);
    this.element.classList.add("closed");
  }
}

function feedbackForm(kind, answer) {
  const placeholder = PLACEHOLDERS[kind] ?? "Or say what to change";
  const name = kind === "clarify" ? "Answer" : "Feedback";
  const input = make("input", { placeholder, ariaLabel: name, required: true, pattern: ".*\\S.*" });
  const onsubmit = (event) => {
    event.preventDefault();
    answer(input.value);
  };
  return make("form.actions", { onsubmit }, input, text("button", `Send ${name.toLowerCase()}`));
}

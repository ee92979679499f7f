import { button, named } from "./buttons.js";
import { Candidates, ToolCard, checkLine, errorsCard, mark, noticeLine, planCard } from "./cards.js";
import { diffCards } from "./diff.js";
import { fold, make, text } from "./dom.js";
import { Markdown } from "./markdown.js";
import { userWords } from "./pictures.js";
import { HEADINGS, Question } from "./question.js";
import { Receipt } from "./receipt.js";

const LONG_TASK = 400;

/** One task on the page. Each method in `#show` takes the event of its name. */
export class RunView {
  question = null;
  #stream = null;
  #tool = null;
  #lastEdit = null;
  #plan = null;
  #candidates = null;
  #receipt = null;
  #error = null;
  /** Shown while another process runs the task. */
  #elsewhere = null;
  #actions;
  #edit;
  #controls;
  #takenBack = text("p.undone", "Taken back. The model no longer knows of this turn.");

  /** `actions` is as `Conversation` makes it. */
  constructor(start, actions) {
    [this.id, this.#actions] = [start.run_id, actions];
    const back = button("Go back to before this", actions.rewind, "quiet.small");
    this.#edit = named("Edit and resend", button("Edit", actions.edit, "quiet.small"));
    this.#controls = text("div.tools", this.#edit, back);
    const isLong = start.task.length > LONG_TASK || start.task.split("\n").length > 10;
    this.#takenBack.hidden = true;
    const task = isLong ? make("p.task.long", { tabIndex: 0 }, start.task) : text("p.task", start.task);
    this.element = text("article.run", text("div.asking", task, this.#controls), this.#takenBack);
  }

  get hasLostItsServer() {
    return this.#receipt?.done.status === "failed";
  }

  /** Where it stands in its conversation. */
  place({ isKept, isLast, isBusy }) {
    this.element.classList.toggle("taken-back", !isKept);
    this.#takenBack.hidden = isKept;
    this.#controls.hidden = !isKept || isBusy;
    this.#edit.hidden = !isLast;
    this.#receipt?.offerRetry(isLast && !isBusy);
  }

  add(event) {
    if (event.type === "progress" || event.stage === "stopped") return;
    if (event.elsewhere) return this.#showElsewhere(event.content);
    if (this.#stream?.type !== event.type) this.#stream = null;
    if (this.#receipt) this.#goOn();
    if (Object.hasOwn(this.#show, event.type)) this.#show[event.type](event);
  }

  refreshChanges() {
    return this.#receipt?.refresh();
  }

  /** Nothing more will come unless it is resumed. */
  settle() {
    this.#closeQuestion();
    this.#tool?.abandon();
    this.#elsewhere?.remove();
  }

  #closeQuestion() {
    this.question?.close();
    this.question = null;
  }

  #showElsewhere(words) {
    this.#elsewhere ??= make("p.line.elsewhere", { role: "status" }, text("span.mark.spinner"), words);
    this.element.after(this.#elsewhere);
  }

  #show = {
    thinking: (event) => this.#streamed(event, thinkingCard),
    message: (event) => this.#streamed(event, () => new Markdown(this.#actions.workspace)),
    plan: (event) => this.#append((this.#plan = planCard(event.plan, this.#actions.workspace))),
    approval: (event) => this.#ask(event),
    answer: (event) => {
      this.question?.answered(event.content);
      this.question = null;
    },
    tool_call: (event) => {
      if (event.parent) return this.#tool?.addStep(event);
      this.#tool?.abandon();
      this.#tool = new ToolCard(event);
      if (this.#isTrying() && event.name !== "run_terminal_command") this.#candidates.add(this.#tool.element);
      else this.#append(this.#tool.element);
    },
    // An older log does not say whether a command succeeded.
    tool_result: (event) => this.#tool?.end(event.ok ?? (event.name === "run_terminal_command" ? null : true), event),
    tool_error: (event) => this.#tool?.end(false, event),
    diff: (event) => {
      if (!this.#tool?.isOpen) return this.#append(...diffCards(event.diff));
      this.#tool.addDiff(event.diff);
      this.#lastEdit = this.#tool;
    },
    check: (event) => (this.#tool?.isJudgedBy(event) ? this.#judge(event) : this.#append(checkLine(event))),
    review: (event) => {
      const line = text("p.line", mark(!event.requires_changes), text("span", text("b", "Review"), " ", event.feedback));
      if (event.feedback) this.#append(line);
    },
    notice: (event) => {
      if (event.said) return this.#append(userWords(event.said));
      const [heading, ...errors] = event.content.split("\n");
      const line = noticeLine(event.content);
      if (this.#lastEdit && heading === "New errors:") this.#lastEdit.element.after(errorsCard(errors));
      else if (this.#isTrying() && heading.startsWith("A rewrite of")) this.#candidates.add(line);
      else if (this.#tool?.isOpen && heading.startsWith("Sub-agent: ")) this.#tool.addInside(line);
      else this.#append(line);
    },
    error: (event) => this.#append((this.#error = text("p.problem", event.content))),
    done: (event) => {
      this.settle();
      if (this.#error && event.summary.includes(this.#error.textContent)) this.#error.remove();
      this.#receipt = new Receipt(event, this.#actions);
      this.#append(this.#receipt.element);
    },
  };

  #append(...elements) {
    this.element.append(...elements);
  }

  /** A task that was stopped has been resumed, and will get another receipt. */
  #goOn() {
    this.#receipt.element.replaceWith(text("p.line.muted", this.hasLostItsServer ? "The model server was lost here." : "Stopped here, then resumed."));
    this.#receipt = null;
  }

  #streamed(event, begin) {
    if (!this.#stream) {
      this.#stream = { type: event.type, view: begin() };
      // While a call is open, only its sub-agent can be thinking.
      if (event.type === "thinking" && this.#tool?.isOpen) this.#tool.addInside(this.#stream.view.element);
      else this.#append(this.#stream.view.element);
    }
    this.#stream.view.add(event.content);
  }

  #ask(event) {
    this.#closeQuestion();
    this.#elsewhere?.remove();
    this.question = new Question(event, this.#actions.reply, this.#actions.workspace);
    if (event.kind !== "plan") {
      this.#append(text("section.card", text("h2", HEADINGS[event.kind] ?? "Question"), this.question.element));
      return;
    }
    if (this.element.lastChild !== this.#plan) this.#show.plan(event);
    this.#plan.append(this.question.element);
  }

  #isTrying() {
    return this.element.lastChild === this.#candidates?.element;
  }

  #judge(check) {
    if (!this.#isTrying()) {
      this.#candidates = new Candidates();
      this.#append(this.#candidates.element);
    }
    this.#candidates.judge(this.#tool, check);
  }
}

function thinkingCard() {
  const [body, glimpse] = [text("p.thought"), text("span.grow.muted")];
  return {
    element: fold("thinking", [text("b", "Thinking"), glimpse], body),
    add(more) {
      body.append(more);
      glimpse.textContent = body.textContent.trim().split("\n").at(-1);
    },
  };
}

import { Candidates, ToolCard, checkLine, mark, planCard } from "./cards.js";
import { diffCards } from "./diff.js";
import { fold, text } from "./dom.js";
import { Markdown } from "./markdown.js";
import { HEADINGS, Question } from "./question.js";
import { Receipt } from "./receipt.js";

/** One task on the page. Each method in `#show` takes the event of its name. */
export class RunView {
  question = null;
  #stream = null;
  #tool = null;
  #plan = null;
  #candidates = null;
  #receipt = null;
  #error = null;
  #hasWritten = false;
  #actions;

  /** `actions` has `reply(id, words)`, `changes()` and `move(verb)`. */
  constructor(start, actions) {
    this.#actions = actions;
    this.element = text("article.run", text("p.task", start.task));
  }

  add(event) {
    if (event.type === "progress") return;
    if (this.#stream?.type !== event.type) this.#stream = null;
    if (this.#receipt) this.#goOn();
    if (Object.hasOwn(this.#show, event.type)) this.#show[event.type](event);
  }

  refreshChanges() {
    if (this.#hasWritten) this.#receipt?.refresh();
  }

  closeQuestion() {
    this.question?.close();
    this.question = null;
  }

  #show = {
    thinking: (event) => this.#streamed(event, thinkingCard),
    message: (event) => this.#streamed(event, () => new Markdown()),
    plan: (event) => this.#append((this.#plan = planCard(event.plan))),
    approval: (event) => this.#ask(event),
    answer: (event) => {
      this.question?.answered(event.content);
      this.question = null;
    },
    tool_call: (event) => {
      this.#tool = new ToolCard(event);
      if (this.#isTrying() && event.name !== "run_terminal_command") this.#candidates.add(this.#tool.element);
      else this.#append(this.#tool.element);
    },
    tool_result: (event) => this.#tool?.end(true, event.content),
    tool_error: (event) => this.#tool?.end(false, event.content),
    diff: (event) => {
      this.#hasWritten = true;
      if (this.#tool) this.#tool.addDiff(event.diff);
      else this.#append(...diffCards(event.diff));
    },
    check: (event) => (event.stage === "candidate" && this.#tool ? this.#judge(event) : this.#append(checkLine(event))),
    review: (event) => {
      const line = text("p.line", mark(!event.requires_changes), text("span", text("b", "Review"), " ", event.feedback));
      if (event.feedback) this.#append(line);
    },
    notice: (event) => {
      const line = text("p.line.muted", event.content);
      if (this.#isTrying() && event.content.startsWith("A rewrite of")) this.#candidates.add(line);
      else this.#append(line);
    },
    error: (event) => this.#append((this.#error = text("p.problem", event.content))),
    done: (event) => {
      this.closeQuestion();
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
    this.#receipt.element.replaceWith(text("p.line.muted", "Stopped here, then resumed."));
    this.#receipt = null;
  }

  #streamed(event, begin) {
    if (!this.#stream) {
      this.#stream = { type: event.type, view: begin() };
      this.#append(this.#stream.view.element);
    }
    this.#stream.view.add(event.content);
  }

  #ask(event) {
    this.closeQuestion();
    this.question = new Question(event, this.#actions.reply);
    if (event.kind !== "plan") {
      this.#append(text("section.card", text("h2", HEADINGS[event.kind] ?? "Question"), this.question.element));
      return;
    }
    if (this.element.lastChild !== this.#plan) this.#append((this.#plan = planCard(event.plan)));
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

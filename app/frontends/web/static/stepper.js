import { make, text } from "./dom.js";

const CHANGING = ["Plan", "Approve", "Edit", "Test", "Review"];
const STEPS = {
  analysis: ["Search", "Answer"],
  editing: ["Search", ...CHANGING],
  debugging: ["Reproduce", ...CHANGING],
  refactoring: ["Baseline", ...CHANGING],
};
const OF_STAGE = { planning: "Plan", editing: "Edit", reviewing: "Review", answering: "Answer" };
const SPOKEN = { done: "done", failed: "failed", skipped: "did not run", halted: "ended here", ahead: "to come" };

/** The route of the latest task and how each step went. A log holds no `progress`, so other events count too. */
export class Stepper {
  #route = null;
  #step = null;
  #status = null;
  /** By step, whether it went well. A step that has no entry has shown nothing. */
  #outcomes = {};
  #checks = new Map();
  #drawn = "";

  constructor(element) {
    this.element = element;
    element.hidden = true;
  }

  add(event) {
    if (event.type === "start") this.#route = this.#step = null;
    if (event.type === "route") [this.#route, this.#step, this.#outcomes] = [event, STEPS[event.task_type]?.[0], {}];
    this.#status = event.type === "done" ? event.status : null;
    const step = this.#stepOf(event);
    if (this.#steps().includes(step)) this.#step = step;
    this.#judge(event);
    const state = JSON.stringify([this.#route, this.#step, this.#status, this.#outcomes]);
    if (state !== this.#drawn) this.#draw();
    this.#drawn = state;
  }

  #steps() {
    return STEPS[this.#route?.task_type] ?? [];
  }

  #stepOf(event) {
    const isApproved = CHANGING.indexOf(this.#step) >= CHANGING.indexOf("Approve");
    const testing = ["Edit", "Review"].includes(this.#step) && "Test";
    switch (event.type) {
      case "progress":
        return event.stage === "testing" ? testing : OF_STAGE[event.stage];
      case "plan":
        return "Approve";
      case "approval":
        return event.kind === "plan" ? "Approve" : ["command", "write"].includes(event.kind) && isApproved && "Edit";
      case "tool_call":
        return isApproved && "Edit";
      case "check":
        return !["before", "stopped"].includes(event.stage) && testing;
      case "review":
        return "Review";
      case "message":
        return "Answer";
    }
  }

  #judge(event) {
    const outcomes = this.#outcomes;
    if (event.type === "route" && event.task_type !== "debugging" && event.task_type !== "refactoring") outcomes.Search = true;
    if (event.plan) outcomes.Plan = true;
    if (event.type === "message") outcomes.Answer = true;
    if (event.type === "review") outcomes.Review = !event.requires_changes;
    if (this.#step === "Edit") outcomes.Approve = true;
    if (event.type === "diff" || event.type === "route") this.#checks.clear();
    if (event.type === "diff") [outcomes.Edit, outcomes.Test] = [true, undefined];
    if (event.type === "check" && event.stage === "before") {
      outcomes.Baseline = event.ok && outcomes.Baseline !== false;
      outcomes.Reproduce = outcomes.Reproduce || !event.ok || undefined;
    }
    if (event.type === "check" && ["candidate", "after"].includes(event.stage)) {
      this.#checks.set(event.command, event.ok);
      outcomes.Test = [...this.#checks.values()].every(Boolean);
    }
  }

  #stateOf(name, index) {
    const at = this.#steps().indexOf(this.#step);
    const outcome = this.#outcomes[name];
    const succeeded = ["answered", "passed", "unchecked"].includes(this.#status);
    if (index === at && !this.#status) return outcome === false ? "current.failed" : "current";
    if (outcome === false) return "failed";
    if (index === at && !succeeded) return "halted";
    if (index > at) return "ahead";
    return outcome ? "done" : "skipped";
  }

  #draw() {
    const steps = this.#steps().map((name, index) => {
      const state = this.#stateOf(name, index);
      const ariaCurrent = state.startsWith("current") ? "step" : null;
      const title = SPOKEN[state] ? `${name}: ${SPOKEN[state]}` : name;
      return make(`li.${state}`, { ariaCurrent, title, ariaLabel: title }, text("span", name));
    });
    const route = make("span.badge.route", { title: this.#route?.reasoning ?? "" }, this.#route?.title ?? "Starting");
    this.element.replaceChildren(route, make("ol", { ariaLabel: "Stages" }, steps));
    this.element.hidden = !this.#route && Boolean(this.#status);
  }
}

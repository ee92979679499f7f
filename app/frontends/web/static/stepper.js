import { make, text } from "./dom.js";

const CHANGING = ["Plan", "Approve", "Edit", "Test", "Review"];
const STEPS = {
  analysis: ["Search", "Answer"],
  editing: ["Search", ...CHANGING],
  debugging: ["Reproduce", ...CHANGING],
  refactoring: ["Baseline", ...CHANGING],
};
const OF_STAGE = { planning: "Plan", editing: "Edit", reviewing: "Review", answering: "Answer" };

/** The route of the latest task and the step that it is at. A log holds no `progress`, so other events count too. */
export class Stepper {
  #route = null;
  #step = null;
  #status = null;

  constructor(element) {
    this.element = element;
    element.hidden = true;
  }

  add(event) {
    const before = [this.#route, this.#step, this.#status];
    if (event.type === "start") this.#route = this.#step = null;
    if (event.type === "route") [this.#route, this.#step] = [event, STEPS[event.task_type]?.[0]];
    this.#status = event.type === "done" ? event.status : null;
    const step = this.#stepOf(event);
    if (this.#steps().includes(step)) this.#step = step;
    const changed = [this.#route, this.#step, this.#status].some((now, index) => now !== before[index]);
    if (changed || event.type === "start") this.#draw();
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
      case "tool_call":
        return isApproved && "Edit";
      case "check":
        return testing;
      case "review":
        return "Review";
      case "message":
        return "Answer";
    }
  }

  #draw() {
    const at = this.#steps().indexOf(this.#step);
    const succeeded = ["answered", "passed", "unchecked"].includes(this.#status);
    const here = succeeded ? "done" : this.#status ? "halted" : "current";
    const steps = this.#steps().map((name, index) => {
      const state = index < at ? "done" : index > at ? "ahead" : here;
      return make(`li.${state}`, { ariaCurrent: state === "current" ? "step" : null }, text("span", name));
    });
    const route = make("span.badge.route", { title: this.#route?.reasoning ?? "" }, this.#route?.task_type ?? "routing");
    this.element.replaceChildren(route, make("ol", { ariaLabel: "Stages" }, steps));
    this.element.hidden = !this.#route && Boolean(this.#status);
  }
}

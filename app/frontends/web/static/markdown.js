import { call, withQuery } from "./api.js";
import { block } from "./buttons.js";
import { make, pause, text } from "./dom.js";
import { redraw } from "./redraw.js";

const PAUSE_MS = 80;
const AT_ONCE = 4;
const queue = new Set();
let working = 0;

/** A model's text, which may grow. The server renders it, with HTML off; until then it is shown as text. */
export class Markdown {
  #source = "";
  #workspace;
  busy = false;

  /** `name` is the element's, as for `make`. */
  constructor(workspace, name = "div.markdown") {
    this.#workspace = workspace;
    this.element = text(`${name}.prose.plain`);
  }

  add(more) {
    this.#source += more;
    if (this.element.classList.contains("plain")) this.element.append(more);
    queue.add(this);
    work();
  }

  async render() {
    try {
      const path = withQuery("/render", { workspace: this.#workspace });
      const { html } = await call("POST", path, { text: this.#source.toWellFormed() });
      const fresh = make("div", { innerHTML: html });
      fresh.querySelectorAll("pre").forEach(block);
      fresh.querySelectorAll("table").forEach((table) => (table.tabIndex = 0));
      const isInline = this.element.matches("h3") && fresh.querySelector(":scope > p:only-child");
      redraw(this.element, isInline || fresh);
      this.element.classList.remove("plain");
    } catch {
      redraw(this.element, text("div", this.#source));
      this.element.classList.add("plain");
    }
  }
}

/** An element for text that is whole already. */
export function prose(name, source, workspace) {
  const view = new Markdown(workspace, name);
  view.add(source);
  return view.element;
}

/** The latest reply first, since that is the one in view. */
async function work() {
  const next = [...queue].findLast((reply) => !reply.busy);
  if (!next || working >= AT_ONCE) return;
  queue.delete(next);
  next.busy = true;
  working += 1;
  await next.render();
  if (queue.has(next)) await pause(PAUSE_MS);
  next.busy = false;
  working -= 1;
  work();
}

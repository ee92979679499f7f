import { call, withQuery } from "./api.js";
import { block } from "./buttons.js";
import { pause, text } from "./dom.js";

const PAUSE_MS = 80;
const AT_ONCE = 4;
const queue = new Set();
let working = 0;

/** A reply that grows. The server renders it, with HTML off; until then it is shown as text. */
export class Markdown {
  element = text("div.markdown.plain");
  #source = "";
  #workspace;
  busy = false;

  constructor(workspace) {
    this.#workspace = workspace;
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
      this.element.innerHTML = html;
      this.element.querySelectorAll("pre").forEach(block);
      this.element.querySelectorAll("table").forEach((table) => (table.tabIndex = 0));
      this.element.classList.remove("plain");
    } catch {
      this.element.textContent = this.#source;
      this.element.classList.add("plain");
    }
  }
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

import { call } from "./api.js";
import { text } from "./dom.js";

const PAUSE_MS = 80;
const AT_ONCE = 4;
const queue = new Set();
let working = 0;

/** A reply that grows. The server renders it, with HTML off; until then it is shown as text. */
export class Markdown {
  element = text("div.markdown.plain");
  #source = "";
  busy = false;

  add(more) {
    this.#source += more;
    if (this.element.classList.contains("plain")) this.element.append(more);
    queue.add(this);
    work();
  }

  async render() {
    try {
      const { html } = await call("POST", "/render", { text: this.#source.toWellFormed() });
      this.element.innerHTML = html;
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
  if (queue.has(next)) await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  next.busy = false;
  working -= 1;
  work();
}

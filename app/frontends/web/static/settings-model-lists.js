import { make, text } from "./dom.js";

const RETRY_MS = 3000;

/** The lists from which a model is chosen. The chat model's is asked for again until its server is up. */
export class ModelLists {
  #api;
  #lists = [];
  #asked = 0;
  #retry;

  constructor(api) {
    this.#api = api;
  }

  /** `server` gives the name of the server whose models fit `input` now, or none. */
  add(label, input, server) {
    const list = make("select", { ariaLabel: `Choose from the server: ${label}`, hidden: true });
    list.onchange = () => {
      input.value = list.value || input.value;
      list.value = "";
    };
    this.#lists.push({ list, input, server, shown: "" });
    return list;
  }

  /** A retry sends the same `edits`, so an address that is half typed is never called. */
  async refresh(edits) {
    const mine = ++this.#asked;
    clearTimeout(this.#retry);
    const models = await this.#api("POST", "/settings/models", edits).catch(() => ({}));
    if (mine !== this.#asked) return;
    for (const each of this.#lists) this.#draw(each, each.input.disabled ? [] : (models[each.server()] ?? []));
    this.#retry = setTimeout(() => this.#isAwaited() && this.refresh(edits), RETRY_MS);
  }

  /** The first input that shows is the chat model's. Many users have no server for embeddings. */
  #isAwaited() {
    const chat = this.#lists.find(({ input }) => input.checkVisibility());
    return !document.hidden && chat?.list.hidden && !chat.input.disabled && chat.server();
  }

  /** Redrawing a list would close it under the user's hand. */
  #draw(entry, names) {
    entry.list.hidden = !names.length;
    if (entry.shown === names.join("\n")) return;
    entry.shown = names.join("\n");
    entry.list.replaceChildren(make("option", { value: "" }, "Choose from the server…"), ...names.map((name) => text("option", name)));
  }
}

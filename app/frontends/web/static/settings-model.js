import { button } from "./buttons.js";
import { make, setText, text } from "./dom.js";
import { attempt, field, form, tell } from "./forms.js";
import { Draft } from "./settings-draft.js";
import { ModelLists } from "./settings-model-lists.js";

const KEY = "openai_api_key";
const [OLLAMA, OPENAI] = ["Ollama", "OpenAI-compatible"];
/** The OpenAI-compatible server is used when both are set, so choosing Ollama unsets one of them. */
const PAIR = ["openai_model", "openai_base_url"];
/** `server` is no setting: it stands for that pair. */
const FIELDS = [
  { name: "server", label: "Model server", choices: [OLLAMA, OPENAI] },
  { name: "model", label: "Ollama model", only: OLLAMA, list: () => "ollama" },
  { name: "openai_base_url", label: "OpenAI-compatible address", only: OPENAI, placeholder: "http://127.0.0.1:8080/v1" },
  { name: "openai_model", label: "Its model", only: OPENAI, list: (typed) => typed.openai_base_url && "openai" },
  { name: KEY, label: "Its key", only: OPENAI, type: "password", autocomplete: "new-password" },
  { name: "base_url", label: "Ollama address" },
  { name: "embed_model", label: "Embedding model", list: (typed) => !typed.embed_base_url && "ollama" },
  { name: "embed_base_url", label: "Embedding address", placeholder: "Ollama or llama.cpp" },
  { name: "context_window", label: "Context window", placeholder: "Chosen to fit memory" },
  { name: "thinking", label: "Thinking", choices: ["auto", "on", "off"] },
  { name: "strategy", label: "How edits are made", choices: ["auto", "tools", "rewrite"] },
  { name: "test_command", label: "Test command", placeholder: "Found from the project" },
  { name: "system_prompt", label: "Standing instructions", tag: "textarea" },
];

const usesOpenai = (values) => PAIR.every((name) => values[name]);

export class ModelPanel {
  #api;
  #lists;
  #draft;
  #form;
  #fields;
  #settings;
  #inUse = text("p.in-use");
  #dropKey = make("input", { type: "checkbox" });
  #keyRow = text("label.check", this.#dropKey, "Remove the stored key");

  constructor(api) {
    this.#api = api;
    this.#lists = new ModelLists(api);
    this.#fields = FIELDS.map((each) => this.#field(each));
    this.#draft = new Draft(this.#fields.map(({ input }) => input));
    const test = button("Test the connection", () => this.#form.reportValidity() && attempt(() => this.#test()));
    const actions = text("div.actions", text("button.primary", "Save"), test);
    this.#form = form(() => this.#save(), this.#fields.map(({ element }) => element), actions);
    this.element = text("div.fields", this.#inUse, this.#form);
  }

  get isEdited() {
    return this.#draft.edited.length > 0 || this.#dropKey.checked;
  }

  load(settings) {
    this.#draft.follow(this.#adopt(settings), this.#kept());
    this.#showChosenServer();
  }

  #field({ name, label, choices, tag, only, list, ...more }) {
    const input = choices ? text("select", choices.map((each) => text("option", each))) : make(tag ?? "input", more);
    Object.assign(input, { name, spellcheck: false });
    if (name.endsWith("base_url") || [KEY, "server"].includes(name)) input.onchange = () => this.#showChosenServer();
    const labelled = field(label, input, " ");
    const models = list && this.#lists.add(label, input, () => list(this.#draft.typed));
    const element = text("div.field", labelled, models, name === KEY && this.#keyRow);
    return { name, only, input, element, hint: labelled.lastChild };
  }

  /** Shows what is in effect and what decides it. Returns the values for the inputs, which never hold a stored key. */
  #adopt(settings) {
    const { values, overridden, withheld, problems } = (this.#settings = settings);
    const places = { ...overridden, server: this.#switchedOff() ? "" : PAIR.map((name) => overridden[name]).join(" and ") };
    const unused = withheld.includes(KEY) ? "The stored one is for another address" : "None";
    for (const { name, input, hint } of this.#fields) {
      input.disabled = Boolean(places[name]);
      input.ariaInvalid = String(name in problems);
      hint.textContent = places[name] ? `Set by ${places[name]}` : "";
      if (name === KEY) input.placeholder = values[KEY] ? "Stored. Type a new one to replace it" : unused;
    }
    this.#keyRow.hidden = !(values[KEY] || withheld.includes(KEY)) || KEY in overridden;
    const [server, model, address] = usesOpenai(values)
      ? [OPENAI, values.openai_model, values.openai_base_url]
      : [OLLAMA, values.model, values.base_url];
    setText(this.#inUse, `In use: ${model}, on the ${server} server at ${address}`);
    this.#inUse.hidden = Object.keys(problems).length > 0;
    const off = this.#switchedOff();
    return { ...values, server, [KEY]: "", [off]: values[off] ?? localStorage.getItem(off) };
  }

  /** The one of the pair that choosing Ollama unsets. The browser keeps its value for the way back. */
  #switchedOff() {
    return PAIR.find((name) => !(name in this.#settings.overridden));
  }

  /** The edits, and what must not change under them: a model is typed for the server that shows, and a key for the address. */
  #kept() {
    const kept = this.#draft.edited;
    if (FIELDS.some(({ name, only }) => only && kept.includes(name))) kept.push("server");
    if (kept.includes(KEY)) kept.push("openai_base_url");
    return kept;
  }

  #showChosenServer() {
    const { server } = this.#draft.typed;
    for (const { name, only, input, element } of this.#fields) {
      element.hidden = Boolean(only) && only !== server && !(name in this.#settings.problems);
      input.required = server === OPENAI && PAIR.includes(name);
    }
    this.#lists.refresh(this.#edits());
  }

  #edits() {
    const { server, ...typed } = this.#draft.typed;
    const off = this.#switchedOff();
    const edited = this.#draft.edited.filter((name) => name in typed);
    const edits = Object.fromEntries(edited.map((name) => [name, typed[name].trim() || null]));
    if (!edits[KEY]) delete edits[KEY];
    if (this.#dropKey.checked) edits[KEY] ??= null;
    if (off && server === OPENAI && !this.#settings.values[off]) edits[off] = typed[off].trim() || null;
    if (off && server === OLLAMA && usesOpenai(typed)) edits[off] = null;
    return edits;
  }

  async #save() {
    tell("Saving…", "muted");
    const stored = this.#adopt(await this.#api("GET", "/settings"));
    try {
      this.#draft.requireSeen(stored, this.#kept());
    } finally {
      this.#showChosenServer();
    }
    const [sent, edits, off] = [this.#draft.typed, this.#edits(), this.#switchedOff()];
    const settings = await this.#api("PATCH", "/settings", edits);
    if (edits[off] === null) localStorage.setItem(off, sent[off]);
    const typedSince = Object.keys(sent).filter((name) => sent[name] !== this.#draft.typed[name]);
    this.#draft.rebase(this.#adopt(settings), typedSince);
    this.#dropKey.checked = false;
    this.#showChosenServer();
    this.element.dispatchEvent(new CustomEvent("saved", { bubbles: true, detail: settings }));
    tell(this.isEdited ? "" : "Saved.");
  }

  async #test() {
    tell("Waiting for the model…", "muted");
    this.#lists.refresh(this.#edits());
    const { server, model, window: size, embeds, embeddings } = await this.#api("POST", "/settings/test", this.#edits());
    const chat = `${model} answers on ${server}, with a window of ${size.toLocaleString("en")} tokens.`;
    const unsaved = this.isEdited ? " These settings are not saved yet." : "";
    if (embeds) tell(`${chat} Embeddings: ${embeddings}${unsaved}`);
    else tell(`${chat} Embeddings do not work. ${embeddings}${unsaved}`, "warn");
  }
}

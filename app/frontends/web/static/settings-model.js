import { latestOnly } from "./api.js";
import { button } from "./buttons.js";
import { make, text } from "./dom.js";
import { attempt, field, form, tell } from "./forms.js";

const KEY = "openai_api_key";
const FIELDS = [
  { name: "base_url", label: "Ollama address" },
  { name: "model", label: "Ollama model", server: "ollama" },
  { name: "openai_base_url", label: "OpenAI-compatible address", placeholder: "Not used" },
  { name: "openai_model", label: "Its model", placeholder: "Not used", server: "openai" },
  { name: KEY, label: "Its key", type: "password", autocomplete: "new-password" },
  { name: "embed_model", label: "Embedding model", server: "ollama" },
  { name: "context_window", label: "Context window", placeholder: "Chosen to fit memory" },
  { name: "thinking", label: "Thinking", choices: ["auto", "on", "off"] },
  { name: "strategy", label: "How edits are made", choices: ["auto", "tools", "rewrite"] },
  { name: "test_command", label: "Test command", placeholder: "Found from the project" },
  { name: "system_prompt", label: "Standing instructions", tag: "textarea" },
];

export class ModelPanel {
  element = text("div");
  #api;
  #inputs = [];
  #pickers = [];
  #saved = {};
  #dropKey = make("input", { type: "checkbox" });
  #keyRow = text("label.check", this.#dropKey, "Remove the stored key");
  #readModels = latestOnly(() => this.#api("POST", "/settings/models", this.#edits()).catch(() => ({})));

  constructor(api) {
    this.#api = api;
  }

  get isEdited() {
    return Object.keys(this.#edits()).length > 0;
  }

  async load() {
    const settings = await this.#api("GET", "/settings");
    [this.#inputs, this.#pickers] = [[], []];
    const fields = FIELDS.map((each) => this.#field(each, settings));
    const test = button("Test the connection", () => attempt(() => this.#test()));
    const actions = text("div.actions", text("button.primary", "Save"), test);
    this.element.replaceChildren(form(() => this.#save(), fields, actions));
    this.#takeAsSaved(settings, this.#typed());
    this.#offerModels();
  }

  #field({ name, label, choices, tag, server, ...more }, { overridden }) {
    const input = choices ? text("select", choices.map((each) => text("option", each))) : make(tag ?? "input", more);
    this.#inputs.push(Object.assign(input, { name, disabled: name in overridden, spellcheck: false }));
    if (name.endsWith("base_url") || name === KEY) input.onchange = () => this.#offerModels();
    const labelled = field(label, input, name in overridden && `Set by ${overridden[name]}`);
    return text("div.field", labelled, server && !input.disabled && this.#picker(label, input, server), name === KEY && this.#keyRow);
  }

  #picker(label, input, server) {
    const picker = make("select", { ariaLabel: `Choose from the server: ${label}`, hidden: true });
    picker.onchange = () => picker.value && (input.value = picker.value);
    this.#pickers.push({ picker, server });
    return picker;
  }

  async #offerModels() {
    const models = await this.#readModels();
    for (const { picker, server } of models ? this.#pickers : []) {
      const names = models[server] ?? [];
      picker.replaceChildren(make("option", { value: "" }, "Choose from the server…"), ...names.map((name) => text("option", name)));
      picker.hidden = !names.length;
    }
  }

  #typed() {
    return Object.fromEntries(this.#inputs.map(({ name, value }) => [name, value]));
  }

  /** What has been typed since `sent` was read stays. A stored key is never in its field, so it cannot be added to. */
  #takeAsSaved({ values, withheld }, sent) {
    for (const input of this.#inputs) {
      this.#saved[input.name] = input.name === KEY ? "" : String(values[input.name] ?? "");
      if (input.value === sent[input.name]) input.value = this.#saved[input.name];
      if (input.name !== KEY) continue;
      const unused = withheld.includes(KEY) ? "The stored one is for another address" : "None";
      input.placeholder = values[KEY] ? "Stored for this address. Type a new one to replace it" : unused;
      this.#keyRow.hidden = !(values[KEY] || withheld.includes(KEY)) || input.disabled;
    }
    this.#dropKey.checked = false;
  }

  #edits() {
    const changed = this.#inputs.filter(({ name, value }) => (name === KEY ? value.trim() : value) !== this.#saved[name]);
    const values = Object.fromEntries(changed.map(({ name, value }) => [name, value.trim() || null]));
    return this.#dropKey.checked ? { [KEY]: null, ...values } : values;
  }

  async #save() {
    const sent = this.#typed();
    tell("Saving…", "muted");
    this.#takeAsSaved(await this.#api("PATCH", "/settings", this.#edits()), sent);
    tell(this.isEdited ? "" : "Saved.");
  }

  async #test() {
    tell("Waiting for the model…", "muted");
    const { server, model, window: size } = await this.#api("POST", "/settings/test", this.#edits());
    const unsaved = this.isEdited ? " These settings are not saved yet." : "";
    tell(`${model} answers on ${server}, with a window of ${size.toLocaleString("en")} tokens.${unsaved}`);
  }
}

import { Refused } from "./api.js";
import { button, named } from "./buttons.js";
import { count, make, text } from "./dom.js";
import { attempt, field, form, tell } from "./forms.js";

const serverPath = (name) => `/mcp-servers/${encodeURIComponent(name)}`;
const BLANK = { name: "", target: "", values: {} };

function parseValues(lines) {
  const pairs = lines.split("\n").filter((line) => line.trim()).map((line) => line.match(/^([^=:]+)[=:](.*)$/));
  if (pairs.includes(null)) throw new Refused("Write each line as NAME=value.");
  return Object.fromEntries(pairs.map((pair) => [pair[1].trim(), pair[2].trim()]));
}

export class ServersPanel {
  #list = text("div");
  #heading = text("h3");
  #name = make("input", { required: true, placeholder: "time" });
  #target = make("input", { required: true, placeholder: "uvx mcp-server-time", spellcheck: false });
  #values = make("textarea", { placeholder: "NAME=value", spellcheck: false });
  #submit = text("button.primary");
  #cancel = button("Cancel", () => this.#fill(BLANK));
  #servers = [];
  /** The name of the server in the form, or empty for a new one. */
  #editing = "";
  #filled = "";
  #api;

  constructor(api) {
    this.#api = api;
    const fields = [
      field("Name", this.#name),
      field("Command or address", this.#target),
      field("Variables for a command, or headers for an address", this.#values, "(hidden) keeps the stored value."),
      text("div.actions", this.#submit, this.#cancel),
    ];
    this.element = text("div.fields", this.#list, this.#heading, form(() => this.#save(), fields));
    this.#fill(BLANK);
  }

  get isEdited() {
    return this.#typed() !== this.#filled;
  }

  async load() {
    this.#servers = await this.#api("GET", "/mcp-servers");
    const rows = this.#servers.map((server) => this.#row(server));
    if (this.#list.contains(document.activeElement)) this.#name.focus();
    this.#list.replaceChildren(rows.length ? text("ul.entries", rows) : text("p.muted", "No MCP servers yet."));
  }

  #typed() {
    return JSON.stringify([this.#name.value, this.#target.value, this.#values.value]);
  }

  #fill({ name, target, values }) {
    this.#editing = this.#name.value = name;
    this.#target.value = target;
    this.#values.value = Object.entries(values).map((pair) => pair.join("=")).join("\n");
    this.#filled = this.#typed();
    this.#heading.textContent = name ? `Edit ${name}` : "Add a server";
    this.#submit.textContent = name ? "Save" : "Add";
    this.#cancel.hidden = !name;
  }

  #row({ name, target, source, status, tools }) {
    const connected = `Connected, with ${count(tools.length, "tool")}`;
    const state = status === "connected" ? text("small.good", connected) : text("small.warn", status);
    const controls = [
      named(`Edit ${name}`, button("Edit", () => attempt(() => this.#edit(name)))),
      named(`Remove ${name}`, button("Remove", () => attempt(() => this.#remove(name)), "danger")),
    ];
    const about = text("div", text("b", name), text("small.muted", text("code", target)), state);
    return text("li.entry", about, source === "user" ? controls : text("small.tag", source));
  }

  async #edit(name) {
    if (this.isEdited) throw new Refused("The form below has edits. Save them, or take them out, first.");
    this.#fill(await this.#api("GET", serverPath(name)));
    this.#target.focus();
  }

  async #remove(name) {
    await this.#api("DELETE", serverPath(name));
    if (name === this.#editing) this.#fill(BLANK);
    await this.load();
    tell(`Removed ${name}.`);
  }

  async #save() {
    const [name, target, values] = [this.#name.value.trim(), this.#target.value.trim(), parseValues(this.#values.value)];
    const isTaken = this.#servers.some((each) => each.source === "user" && each.name === name);
    if (isTaken && name !== this.#editing) throw new Refused("A server has that name. Edit it, or choose another.");
    const entry = /^https?:\/\//.test(target) ? { url: target, headers: values } : { command: target, env: values };
    if (this.#editing) await this.#api("PATCH", serverPath(this.#editing), { name, target, values });
    else await this.#api("PUT", serverPath(name), entry);
    this.#fill(BLANK);
    tell("Saved. Connecting…", "muted");
    await this.load();
    tell("Saved.");
  }
}

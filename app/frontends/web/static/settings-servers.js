import { Refused } from "./api.js";
import { button, named } from "./buttons.js";
import { count, make, text } from "./dom.js";
import { attempt, field, form, tell } from "./forms.js";
import { Draft } from "./settings-draft.js";

const serverPath = (name) => `/mcp-servers/${encodeURIComponent(name)}`;
const withLines = (server) => ({ ...server, values: Object.entries(server.values).map((pair) => pair.join("=")).join("\n") });

function parseValues(lines) {
  const pairs = lines.split("\n").filter((line) => line.trim()).map((line) => line.match(/^([^=:]+)[=:](.*)$/));
  if (pairs.includes(null)) throw new Refused("Write each line as NAME=value.");
  return Object.fromEntries(pairs.map((pair) => [pair[1].trim(), pair[2].trim()]));
}

export class ServersPanel {
  #list = text("div");
  #heading = text("h3");
  #name = make("input", { name: "name", required: true, placeholder: "time" });
  #target = make("input", { name: "target", required: true, placeholder: "uvx mcp-server-time", spellcheck: false });
  #values = make("textarea", { name: "values", placeholder: "NAME=value", spellcheck: false });
  #draft = new Draft([this.#name, this.#target, this.#values]);
  #submit = text("button.primary");
  #cancel = button("Cancel", () => this.#fill({}));
  /** The name of the server in the form, or empty for a new one. */
  #editing = "";
  #drawn = "";
  #api;

  constructor(api) {
    this.#api = api;
    const fields = [
      field("Name", this.#name),
      field("Command or address", this.#target),
      field("Variables for a command, or headers for an address", this.#values, "(hidden) keeps the stored value."),
      text("div.actions", this.#submit, this.#cancel),
    ];
    this.element = text("div.fields.servers", this.#list, this.#heading, form(() => this.#save(), fields));
    this.#fill({});
  }

  get isEdited() {
    return this.#draft.edited.length > 0;
  }

  async load() {
    const servers = await this.#api("GET", "/mcp-servers");
    if (JSON.stringify(servers) === this.#drawn) return;
    this.#drawn = JSON.stringify(servers);
    const rows = servers.map((server) => this.#row(server));
    if (this.#list.contains(document.activeElement)) this.#name.focus();
    this.#list.replaceChildren(rows.length ? text("ul.entries", rows) : text("p.muted", "No MCP servers yet."));
  }

  #fill(server) {
    const name = (this.#editing = server.name ?? "");
    this.#draft.reset(server);
    this.#heading.textContent = name ? `Edit ${name}` : "Add a server";
    this.#submit.textContent = name ? "Save" : "Add";
    this.#cancel.hidden = !name;
  }

  #row({ name, target, source, status, tools }) {
    const connected = `Connected, with ${count(tools.length, "tool")}`;
    const state = status === "connected" ? text("small.good", connected) : text("small.warn", status);
    const about = text("div", text("b", name), text("small.muted", text("code", target)), state);
    return text("li.entry.server", about, source === "user" ? this.#controls(name) : text("small.tag", source));
  }

  #controls(name) {
    const edit = named(`Edit ${name}`, button("Edit", () => attempt(() => this.#edit(name))));
    const remove = named(`Remove ${name}`, button("Remove", () => swap(controls, question, keep), "danger"));
    const controls = text("span.actions", edit, remove);
    const keep = button("Keep it", () => swap(question, controls, remove));
    const confirm = button("Remove it", () => attempt(() => this.#remove(name)), "danger");
    const words = `Remove ${name}? Its stored keys, variables and headers are deleted with it.`;
    const question = make("div.row.confirm", { role: "alert" }, text("span", words), text("span.actions", keep, confirm));
    return controls;
  }

  async #read(name) {
    return withLines(await this.#api("GET", serverPath(name)));
  }

  async #edit(name) {
    const server = await this.#read(name);
    if (this.isEdited) throw new Refused("The form below has edits. Save them, or take them out, first.");
    this.#fill(server);
    this.#target.focus();
  }

  async #remove(name) {
    await this.#api("DELETE", serverPath(name)).finally(() => this.load());
    if (name === this.#editing) this.#fill({});
    tell(`Removed ${name}.`);
  }

  async #save() {
    tell("Saving…", "muted");
    // The form is emptied afterwards, and would take along what was typed meanwhile.
    this.#lock(true);
    try {
      await this.#send();
      this.#fill({});
    } catch (error) {
      // The cause may be a server that another tab has added or removed.
      this.load().catch(() => {});
      throw error;
    } finally {
      this.#lock(false);
    }
    tell("Saved. Connecting…", "muted");
    await this.load();
    tell("Saved.");
  }

  #lock(readOnly) {
    for (const input of [this.#name, this.#target, this.#values]) input.readOnly = readOnly;
  }

  async #send() {
    const old = this.#editing;
    if (old) this.#draft.requireSeen(await this.#read(old));
    const { name, target, values } = this.#draft.typed;
    const server = { name: name.trim(), target: target.trim(), values: parseValues(values) };
    await (old ? this.#api("PATCH", serverPath(old), server) : this.#api("POST", "/mcp-servers", server));
  }
}

function swap(shown, next, focused) {
  shown.replaceWith(next);
  focused.focus();
}

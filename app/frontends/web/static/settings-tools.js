import { button } from "./buttons.js";
import { byId, make, setText, text } from "./dom.js";
import { attempt, complain, report, tell } from "./forms.js";

const SETTINGS = ["tool_mode", "enabled_tools", "disabled_tools"];
/** Switches are saved one after another, in the order in which they were pressed. */
let saving = Promise.resolve();
let unsaved = 0;

export class ToolsPanel {
  #list = text("ul.entries");
  #decidedBy = text("p.muted");
  #switches;
  /** The rows by their tool's name. They are kept, and with them the focus. */
  #rows = new Map();
  #api;
  isEdited = false;

  constructor(api) {
    this.#api = api;
    const all = (label, enabled) =>
      button(label, () => attempt(() => this.#save("/tools", enabled).then(() => this.#draw())));
    this.#switches = text("fieldset.fields", text("div.actions", all("All on", true), all("All off", false)), this.#list);
    this.element = text("div.fields", this.#decidedBy, this.#switches);
  }

  async load({ overridden }) {
    const places = SETTINGS.map((name) => overridden[name]).filter(Boolean);
    setText(this.#decidedBy, `Set by ${places.join(" and ")}. Remove that to switch tools here.`);
    this.#switches.disabled = places.length > 0;
    this.#decidedBy.hidden = !places.length;
    // With every switch disabled, the keyboard needs another way to scroll the list.
    this.element.tabIndex = places.length ? 0 : -1;
    await this.#draw();
  }

  async #draw() {
    const before = saving;
    await before;
    const tools = await this.#api("GET", "/tools");
    // A switch that was pressed meanwhile is newer than this list.
    if (before !== saving) return this.#draw();
    const rows = tools.map((tool) => this.#row(tool));
    const shown = [...this.#list.children];
    if (rows.length !== shown.length || rows.some((row, place) => row !== shown[place])) this.#list.replaceChildren(...rows);
  }

  #row({ name, description, source, enabled }) {
    if (!this.#rows.has(name)) {
      const box = make("input", { type: "checkbox", onchange: () => this.#switch(name, box) });
      const heading = text("div.row", text("code", name), text("small.tag", source));
      const about = text("div", heading, text("small.muted", description.split("\n")[0]));
      this.#rows.set(name, text("li", text("label.entry", box, about)));
    }
    const row = this.#rows.get(name);
    Object.assign(row.querySelector("input"), { defaultChecked: enabled, checked: enabled });
    return row;
  }

  /** `defaultChecked` is what is stored. */
  async #switch(name, box) {
    const wanted = box.checked;
    if (await this.#save(`/tools/${encodeURIComponent(name)}`, wanted)) box.defaultChecked = wanted;
    else box.checked = box.defaultChecked;
  }

  /** Resolves to whether it was saved. */
  #save(path, enabled) {
    if (!unsaved) complain("");
    unsaved += 1;
    tell("Saving…", "muted");
    saving = saving.then(async () => {
      const error = await this.#api("PATCH", path, { enabled }).catch((failure) => failure);
      unsaved -= 1;
      if (error) report(error);
      else if (!unsaved) tell(byId("settings-problem").textContent ? "" : "Saved.");
      return !error;
    });
    return saving;
  }
}

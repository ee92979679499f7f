import { explain } from "./api.js";
import { button } from "./buttons.js";
import { byId, make, text } from "./dom.js";
import { attempt, complain, tell } from "./forms.js";

/** Switches are saved one after another, in the order in which they were pressed. */
let saving = Promise.resolve();
let unsaved = 0;

export class ToolsPanel {
  #list = text("ul.entries");
  #api;
  isEdited = false;

  constructor(api) {
    this.#api = api;
    const all = (label, enabled) =>
      button(label, () => attempt(() => this.#save("/tools", enabled).then(() => this.load())));
    this.element = text("div.fields", text("div.actions", all("All on", true), all("All off", false)), this.#list);
  }

  async load() {
    await saving;
    this.#list.replaceChildren(...(await this.#api("GET", "/tools")).map((tool) => this.#row(tool)));
  }

  #row({ name, description, source, enabled }) {
    const box = make("input", { type: "checkbox", checked: enabled });
    let stored = enabled;
    box.onchange = async () => {
      const wanted = box.checked;
      if (await this.#save(`/tools/${encodeURIComponent(name)}`, wanted)) stored = wanted;
      else box.checked = stored;
    };
    const about = text("div", text("code", name), text("small.muted", description.split("\n")[0]));
    return text("li", text("label.entry", box, about, text("small.tag", source)));
  }

  /** Resolves to whether it was saved. */
  #save(path, enabled) {
    if (!unsaved) complain("");
    unsaved += 1;
    tell("Saving…", "muted");
    saving = saving.then(async () => {
      const error = await this.#api("PATCH", path, { enabled }).catch((failure) => failure);
      unsaved -= 1;
      if (error) complain(explain(error));
      else if (!unsaved) tell(byId("settings-problem").textContent ? "" : "Saved.");
      return !error;
    });
    return saving;
  }
}

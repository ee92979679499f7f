import { call, withQuery } from "./api.js";
import { byId, make, text } from "./dom.js";
import { attempt, report } from "./forms.js";
import { ModelPanel } from "./settings-model.js";
import { ServersPanel } from "./settings-servers.js";
import { ToolsPanel } from "./settings-tools.js";
import { readSettings, troubleOf } from "./settings-trouble.js";

/** A panel has `element`, `isEdited` and `load(settings)`, which keeps its edits. */
const PANELS = { Model: ModelPanel, Tools: ToolsPanel, "MCP servers": ServersPanel };
const dialog = byId("settings");
const trouble = text("div.fields.trouble");
const body = text("div");
let panels = new Map();
let showing = "";
let workspace = "";
let latestLoad = 0;

const api = (method, path, values) => call(method, withQuery(path, { workspace }), values);
const edited = () => [...panels.keys()].filter((name) => panels.get(name).isEdited);

export function openSettings(folder) {
  workspace = folder;
  // A browser lets a second Escape close any dialog, so edits may be left from the last time.
  const left = edited().map((name) => [name, panels.get(name)]);
  panels = new Map([...Object.entries(PANELS).map(([name, Panel]) => [name, new Panel(api)]), ...left]);
  const tab = (name) => make("button.repeats", { type: "button", onclick: () => show(name) }, name);
  byId("tabs").replaceChildren(...Object.keys(PANELS).map(tab));
  dialog.showModal();
  show(edited()[0] ?? "Model");
}

function show(name) {
  showing = name;
  for (const tab of byId("tabs").children) tab.ariaPressed = String(tab.textContent === name);
  byId("unsaved").hidden = true;
  body.replaceChildren(text("p.muted", "Loading…"));
  return attempt(load);
}

/** Brings the open panel up to date. Only the model's form can be shown while a setting is bad. */
async function load() {
  const [mine, panel] = [++latestLoad, panels.get(showing)];
  let isShown = panel.isEdited || body.contains(panel.element);
  try {
    const settings = await readSettings(api);
    await showTrouble(settings);
    if (mine !== latestLoad) return;
    const canLoad = panel instanceof ModelPanel ? "values" in settings : !Object.keys(settings.problems).length;
    isShown = canLoad || panel.isEdited;
    if (canLoad) await panel.load(settings);
  } finally {
    if (mine === latestLoad && !isShown) body.replaceChildren();
    else if (mine === latestLoad && !body.contains(panel.element)) body.replaceChildren(panel.element);
  }
}

async function showTrouble(settings) {
  const parts = await troubleOf(settings, api, load);
  if (parts.map((part) => part.textContent).join("") === trouble.textContent) return;
  if (trouble.contains(document.activeElement)) byId("tabs").querySelector("[aria-pressed=true]").focus();
  trouble.replaceChildren(...parts);
}

function close(event) {
  event.preventDefault();
  if (!edited().length) return dialog.close();
  byId("unsaved-text").textContent = `You have not saved your edits under ${edited().join(" and ")}.`;
  byId("unsaved").hidden = false;
  byId("keep-editing").focus();
}

byId("panel").replaceChildren(trouble, body);
byId("panel").addEventListener("saved", (event) => showTrouble(event.detail));
byId("close-settings").onclick = dialog.oncancel = close;
byId("keep-editing").onclick = () => show(edited()[0] ?? showing).then(() => body.querySelector(":is(input, select):enabled")?.focus());
byId("discard").onclick = () => {
  panels.clear();
  dialog.close();
};
// Another tab, an editor or a terminal may have changed the settings meanwhile.
addEventListener("focus", () => dialog.open && load().catch(report));
addEventListener("beforeunload", (event) => edited().length && event.preventDefault());

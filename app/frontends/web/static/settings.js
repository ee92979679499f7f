import { call, withQuery } from "./api.js";
import { byId, make, text } from "./dom.js";
import { attempt } from "./forms.js";
import { ModelPanel } from "./settings-model.js";
import { ServersPanel } from "./settings-servers.js";
import { ToolsPanel } from "./settings-tools.js";

/** A panel has `element`, `load()` and `isEdited`. It lives as long as the dialog is open, with its edits. */
const PANELS = { Model: ModelPanel, Tools: ToolsPanel, "MCP servers": ServersPanel };
const dialog = byId("settings");
let panels = new Map();
let showing = "";

const edited = () => [...panels.keys()].filter((name) => panels.get(name).isEdited);

export function openSettings(workspace) {
  const api = (method, path, body) => call(method, withQuery(path, { workspace }), body);
  // A browser lets a second Escape close any dialog, so edits may be left from the last time.
  const left = edited().map((name) => [name, panels.get(name)]);
  panels = new Map([...Object.entries(PANELS).map(([name, Panel]) => [name, new Panel(api)]), ...left]);
  const tab = (name) => make("button.repeats", { type: "button", onclick: () => show(name) }, name);
  byId("tabs").replaceChildren(...Object.keys(PANELS).map(tab));
  dialog.showModal();
  show(edited()[0] ?? "Model");
}

async function show(name) {
  const panel = panels.get((showing = name));
  for (const tab of byId("tabs").children) tab.ariaPressed = String(tab.textContent === name);
  byId("unsaved").hidden = true;
  byId("panel").replaceChildren(text("p.muted", "Loading…"));
  await attempt(() => panel.isEdited || panel.load());
  if (showing === name) byId("panel").replaceChildren(panel.element);
}

function close(event) {
  event.preventDefault();
  if (!edited().length) return dialog.close();
  byId("unsaved-text").textContent = `You have not saved your edits under ${edited().join(" and ")}.`;
  byId("unsaved").hidden = false;
  byId("keep-editing").focus();
}

byId("close-settings").onclick = dialog.oncancel = close;
byId("keep-editing").onclick = () => show(edited()[0] ?? showing).then(() => byId("panel").querySelector("input")?.focus());
byId("discard").onclick = () => {
  panels.clear();
  dialog.close();
};
addEventListener("beforeunload", (event) => edited().length && event.preventDefault());

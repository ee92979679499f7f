import { call, explain, withQuery } from "./api.js";
import { button, byId, count, make, text } from "./dom.js";

const MODEL_FIELDS = [
  { name: "model", label: "Ollama model" },
  { name: "base_url", label: "Ollama address" },
  { name: "embed_model", label: "Embedding model" },
  { name: "context_window", label: "Context window", placeholder: "Chosen to fit memory" },
  { name: "thinking", label: "Thinking", choices: ["auto", "on", "off"] },
  { name: "strategy", label: "How edits are made", choices: ["auto", "tools", "rewrite"] },
  { name: "openai_base_url", label: "OpenAI-compatible address", placeholder: "Not used" },
  { name: "openai_model", label: "Its model", placeholder: "Not used" },
  { name: "openai_api_key", label: "Its key", type: "password" },
  { name: "test_command", label: "Test command, for every folder", placeholder: "Found from the project" },
  { name: "system_prompt", label: "Standing instructions", tag: "textarea" },
];
const PANELS = { Model: modelPanel, Tools: toolsPanel, "MCP servers": serversPanel };
let workspace = "";
let showing = 0;

const api = (method, path, body) => call(method, withQuery(path, { workspace }), body);
const field = (label, input, hint) => text("label.field", text("span", label), input, hint && text("small.muted", hint));

export function openSettings(folder) {
  workspace = folder;
  byId("tabs").replaceChildren(...Object.keys(PANELS).map((name) => button(name, () => show(name))));
  byId("close-settings").onclick = () => byId("settings").close();
  byId("settings").showModal();
  show("Model");
}

async function show(name, ...given) {
  const mine = ++showing;
  for (const tab of byId("tabs").children) tab.ariaPressed = String(tab.textContent === name);
  if (byId("panel").contains(document.activeElement)) byId("tabs").querySelector("[aria-pressed=true]").focus();
  byId("panel").replaceChildren(text("p.muted", "Loading…"));
  const panel = await attempt(() => PANELS[name](...given));
  if (mine === showing) byId("panel").replaceChildren(panel ?? "");
}

/** Undefined if it failed, and the dialog then says why. */
async function attempt(action) {
  byId("settings-problem").textContent = "";
  try {
    return await action();
  } catch (error) {
    byId("settings-problem").textContent = explain(error);
  }
}

function form(kind, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    attempt(submit);
  };
  return make(`form.fields.${kind}`, { onsubmit, autocomplete: "off" }, ...children);
}

async function modelPanel(note = "") {
  const { values, overridden } = await api("GET", "/settings");
  const before = (name) => String(values[name] ?? "");
  const inputs = MODEL_FIELDS.map(({ name, label, choices, tag, ...more }) => {
    const input = choices ? text("select", choices.map((each) => text("option", each))) : make(tag ?? "input", more);
    return Object.assign(input, { name, value: before(name), disabled: name in overridden, spellcheck: false });
  });
  const save = async () => {
    const changed = inputs.filter((input) => input.value !== before(input.name));
    await api("PATCH", "/settings", Object.fromEntries(changed.map(({ name, value }) => [name, value.trim() || null])));
    show("Model", "Saved.");
  };
  const fields = MODEL_FIELDS.map(({ name, label }, index) =>
    field(label, inputs[index], name in overridden && `Set by ${overridden[name]}`),
  );
  const actions = text("div.actions", text("button.primary", "Save"), make("span.good", { role: "status" }, note));
  return form("pairs", save, fields, actions);
}

async function toolsPanel() {
  const rows = (await api("GET", "/tools")).map(({ name, description, source, enabled }) => {
    const box = make("input", { type: "checkbox", checked: enabled });
    box.onchange = async () => {
      const saved = await attempt(() => api("PATCH", `/tools/${encodeURIComponent(name)}`, { enabled: box.checked }));
      if (saved === undefined) box.checked = !box.checked;
    };
    const about = text("div", text("code", name), text("small.muted", description.split("\n")[0]));
    return text("li", text("label.entry", box, about, text("small.tag", source)));
  });
  const all = (label, enabled) =>
    button(label, () => attempt(() => api("PATCH", "/tools", { enabled }).then(() => show("Tools"))));
  return text("div.fields", text("div.actions", all("All on", true), all("All off", false)), text("ul.entries", rows));
}

const serverPath = (name) => `/mcp-servers/${encodeURIComponent(name)}`;

function serverRow({ name, target, source, status, tools }) {
  const remove = () => attempt(() => api("DELETE", serverPath(name)).then(() => show("MCP servers")));
  const state =
    status === "connected" ? text("small.good", `Connected, with ${count(tools.length, "tool")}`) : text("small.warn", status);
  return text(
    "li.entry",
    text("div", text("b", name), text("small.muted", text("code", target)), state),
    source === "user" ? button("Remove", remove, "danger") : text("small.tag", source),
  );
}

async function serversPanel() {
  const servers = await api("GET", "/mcp-servers");
  const name = make("input", { required: true, placeholder: "time" });
  const target = make("input", { required: true, placeholder: "uvx mcp-server-time", spellcheck: false });
  const extras = make("textarea", { placeholder: "NAME=value", spellcheck: false });
  const add = async () => {
    const pairs = extras.value.split("\n").filter((line) => line.trim()).map((line) => line.match(/^([^=:]+)[=:](.*)$/));
    const taken = servers.some((each) => each.source === "user" && each.name === name.value.trim());
    if (pairs.includes(null) || taken) {
      byId("settings-problem").textContent = taken ? "A server has that name. Remove it first." : "Write each line as NAME=value.";
      return;
    }
    const values = Object.fromEntries(pairs.map((pair) => [pair[1].trim(), pair[2].trim()]));
    const place = target.value.trim();
    const entry = /^https?:\/\//.test(place) ? { url: place, headers: values } : { command: place, env: values };
    await api("PUT", serverPath(name.value.trim()), entry);
    show("MCP servers");
  };
  return text(
    "div.fields",
    servers.length ? text("ul.entries", servers.map(serverRow)) : text("p.muted", "No MCP servers yet."),
    text("h3", "Add a server"),
    form(
      "pairs",
      add,
      field("Name", name),
      field("Command or address", target),
      field("Variables for a command, or headers for an address", extras),
      text("div.actions", text("button.primary", "Add")),
    ),
  );
}

import { call, latestOnly, withQuery } from "./api.js";
import { allCommands } from "./commands.js";
import { byId, make, text } from "./dom.js";

const TYPING_MS = 80;
const [task, list] = [byId("task"), byId("suggestions")];
let offered = { choices: [] };
let active = 0;
let typing = 0;

/** What could replace the word before the caret, as `{start, end, choices}`. */
const lookUp = latestOnly(async (workspace) => {
  const before = workspace ? task.value.slice(0, task.selectionStart) : "";
  const mention = before.match(/(?<![\w@.])@([^\s@]*)$/);
  const place = { start: mention?.index ?? 0, end: before.length };
  if (mention) {
    const files = await call("GET", withQuery("/files", { workspace, search: mention[1] })).catch(() => []);
    return { ...place, choices: files.map(({ path, mention: words }) => ({ label: path, words })) };
  }
  const commands = /^\/[\w-]*$/.test(before) ? await allCommands(workspace) : [];
  const fitting = commands.filter(({ name }) => name.startsWith(before.slice(1).toLowerCase()));
  return { ...place, choices: fitting.map(({ name, description }) => ({ label: `/${name}`, words: `/${name}`, description })) };
});

function draw() {
  const option = ({ label, description }, index) => {
    const properties = { id: `suggestion-${index}`, role: "option", ariaSelected: String(index === active) };
    const element = make("li", properties, text("code", label), description && text("span.muted", description));
    element.onpointerdown = (event) => event.preventDefault(); // The composer keeps the focus.
    element.onclick = () => choose(index);
    return element;
  };
  list.replaceChildren(...offered.choices.map(option));
  list.hidden = !offered.choices.length;
  if (list.hidden) return task.removeAttribute("aria-activedescendant");
  task.setAttribute("aria-activedescendant", `suggestion-${active}`);
  list.children[active].scrollIntoView({ block: "nearest" });
}

function choose(index) {
  task.setRangeText(`${offered.choices[index].words} `, offered.start, offered.end, "end");
  task.dispatchEvent(new Event("input"));
}

export function closeSuggestions() {
  clearTimeout(typing);
  lookUp(null);
  offered = { choices: [] };
  draw();
}

/** What was offered belongs to the earlier text, so it goes at once. */
export function suggest(workspace) {
  closeSuggestions();
  typing = setTimeout(async () => {
    const found = await lookUp(workspace);
    if (!found) return;
    [offered, active] = [found, 0];
    draw();
  }, TYPING_MS);
}

/** Whether the list has used the key. Enter on a word that is whole already sends the task. */
export function takeKey({ key, shiftKey }) {
  const { choices, start, end } = offered;
  if (!choices.length || shiftKey) return false;
  const isWhole = task.value.slice(start, end) === choices[active].words;
  const step = { ArrowDown: 1, ArrowUp: choices.length - 1 }[key];
  if (step !== undefined) active = (active + step) % choices.length;
  else if (key === "Tab" || (key === "Enter" && !isWhole)) choose(active);
  else if (key === "Escape") closeSuggestions();
  else return false;
  draw();
  return true;
}

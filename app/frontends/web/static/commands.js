import { call, conversationPath, withQuery } from "./api.js";
import { byId } from "./dom.js";
import { describeRestore } from "./restoring.js";
import { showOutput } from "./tray.js";

/** The page does those with an `act`, which resolves to whether it worked. The server reads the rest. */
const COMMANDS = {
  review: { description: "look for bugs in your changes; a commit or branch may follow" },
  run: { description: "run a command, and show the model its output", act: run },
  undo: { description: "take back the last task's changes, or one file's", act: (chat, path) => move(chat, "undo", path) },
  redo: { description: "apply them again", act: (chat) => move(chat, "redo", "") },
  permissions: { description: "show the mode, or switch to plan, ask or auto", act: permissions },
  mode: { description: "the same as /permissions", act: permissions },
  think: { description: "show the model's thinking switch, or turn it on or off", act: think },
  new: { description: "start a new conversation", act: () => press("new") },
  settings: { description: "change the model, tools and MCP servers", act: () => press("open-settings") },
};

export async function allCommands(workspace) {
  const own = await call("GET", withQuery("/commands", { workspace }));
  const ours = Object.entries(COMMANDS).map(([name, { description }]) => ({ name, description }));
  return [...ours, ...own.filter(({ name }) => !Object.hasOwn(COMMANDS, name))];
}

/** Null if the words are for the server. */
export function commandIn(words) {
  const [, typed = "", argument = ""] = words.trim().match(/^\/(\w+)(?:\s+(.*))?$/s) ?? [];
  const act = Object.hasOwn(COMMANDS, typed.toLowerCase()) && COMMANDS[typed.toLowerCase()].act;
  const takesArgument = act && act.length > 1;
  return act && (takesArgument || !argument) ? (chat) => act(chat, argument) : null;
}

function press(id) {
  byId(id).click();
  return true;
}

async function move(chat, verb, argument) {
  const path = argument.replace(/^@?["']?|["']$/g, "");
  const moved = await chat.move(verb, path ? { path } : {});
  if (!moved) return false;
  const did = moved.is_held ? "" : `${verb === "undo" ? "Undone" : "Applied again"}: ${moved.files.join(", ")}. `;
  chat.say(did + describeRestore(moved));
  return true;
}

/** Resolves to the server's reply, or to nothing. The next task must go to the conversation that was switched. */
function switchIn(chat, method, rest, body) {
  return chat.attempt(async () => {
    const id = await chat.begin();
    const reply = await call(method, conversationPath(id, rest), body);
    if (body) chat.unstoredId = id;
    return reply;
  });
}

async function permissions(chat, mode) {
  const now = await (mode ? switchIn(chat, "PUT", "/mode", { mode: mode.toWellFormed() }) : switchIn(chat, "GET", "/mode"));
  if (now) chat.say(`The mode is ${now.mode}. ${now.description}`);
  return Boolean(now);
}

async function think(chat, choice) {
  const lines = await switchIn(chat, "POST", "/think", { text: choice.toWellFormed() });
  if (lines) chat.say(lines.join(" "));
  return Boolean(lines);
}

async function run(chat, command) {
  const ran = await chat.attempt(async () => {
    chat.say(`Running ${command}…`);
    const id = await chat.begin();
    const { output } = await call("POST", conversationPath(id, "/run"), { command: command.toWellFormed() });
    chat.id = id;
    showOutput(chat, command, output);
    return true;
  });
  chat.say("");
  return Boolean(ran);
}

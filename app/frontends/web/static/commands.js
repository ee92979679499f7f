import * as acts from "./acts.js";
import { call, withQuery } from "./api.js";

/**
 * The page does those with an `act`, which resolves to whether it worked. The others are tasks for the server.
 * `takes` names the argument, in brackets if it is optional. An `isAlias` is left out of the lists.
 */
const COMMANDS = {
  help: { description: "list these commands", act: help },
  review: { takes: "[REF]", description: "look for bugs in your changes" },
  commit: { takes: "[HINT]", description: "commit this conversation's changes" },
  undo: { takes: "[FILE|partial]", description: "take back the last task's changes, or one file's", act: (chat, rest) => acts.move(chat, "undo", rest) },
  redo: { takes: "[partial]", description: "apply them again", act: (chat, rest) => acts.move(chat, "redo", rest) },
  rewind: { takes: "[NUMBER]", description: "list the turns, or go back to before one", act: acts.rewind },
  diff: { description: "show what /undo would take back", act: acts.diff },
  run: { takes: "COMMAND", description: "run a command, and show the model its output", act: acts.run },
  ps: { takes: "[NUMBER]", description: "list the background processes, or read one", act: acts.ps },
  stop: { takes: "NUMBER|all", description: "stop a background process", act: acts.stop },
  queue: { takes: "TASK|go|clear", description: "add a task for after this one, go on after a pause, or drop all that wait", act: acts.queue },
  resume: { takes: "[CORRECTION]", description: "go on with a stopped task", act: acts.resume },
  compact: { takes: "[FOCUS]", description: "have the model sum up, to free its window", act: acts.compact },
  fork: { description: "go on in a copy of this conversation", act: acts.fork },
  new: { description: "start a new conversation", act: (chat) => acts.leaveFor(chat.workspace) },
  copy: { description: "copy the last answer to the clipboard", act: acts.copy },
  permissions: { takes: "[plan|ask|auto]", description: "show the mode, or switch it", act: acts.permissions },
  mode: { takes: "[plan|ask|auto]", isAlias: true, act: acts.permissions },
  think: { takes: "[on|off]", description: "show whether the model thinks, or switch it", act: acts.think },
  model: { description: "change the model", act: () => acts.settings("Model") },
  tools: { description: "choose the model's tools", act: () => acts.settings("Tools") },
  servers: { description: "add, change or remove MCP servers", act: () => acts.settings("MCP servers") },
  settings: { description: "open the settings", act: () => acts.settings("Model") },
  config: { isAlias: true, act: () => acts.settings("Model") },
  "mcp-config": { isAlias: true, act: () => acts.settings("MCP servers") },
};
const KEYS = [
  ["Enter", "send: a task, the answer to the open question, or words that steer"],
  ["Alt+Enter", "queue it as the next task"],
  ["Shift+Enter", "a new line"],
  ["@PATH", "put a file in front of the model"],
];
/** The user's own commands and skills, as they were last listed. */
let own = [];

export async function allCommands(workspace) {
  own = await call("GET", withQuery("/commands", { workspace })).catch(() => []);
  const ours = Object.entries(COMMANDS).map(([name, command]) => ({ name, ...command }));
  return [...ours.filter(({ isAlias }) => !isAlias), ...own.filter(({ name }) => !Object.hasOwn(COMMANDS, name))];
}

function parse(words) {
  const [, typed = "", argument = ""] = words.trim().match(/^\/([\w-]+)(?:\s+(.*))?$/s) ?? [];
  const name = typed.toLowerCase();
  return { name, argument: argument.toWellFormed(), command: Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : null };
}

/** Whether the words call a command that runs as a task of its own. */
export function isTaskCommand(words) {
  const { name, command } = parse(words);
  return command ? !command.act : own.some((each) => each.name === name);
}

/** Null if the words are for the server, which refuses a command that it does not know. */
export function commandIn(words) {
  const { name, argument, command } = parse(words);
  if (!command?.act) return null;
  const { takes = "", act } = command;
  const isFitting = argument ? Boolean(takes) : !takes || takes.startsWith("[");
  return (chat) => (isFitting ? act(chat, argument) : chat.refuse(`/${name} takes ${takes || "no argument"}.`));
}

async function help(chat) {
  const rows = (await allCommands(chat.workspace)).map(({ name, takes = "", description }) => [`/${name} ${takes}`.trim(), description]);
  return acts.show("Commands", acts.table([...rows, ...KEYS]));
}

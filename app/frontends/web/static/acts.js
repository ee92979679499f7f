import { addressOf } from "./address.js";
import { call, conversationPath } from "./api.js";
import { diffCards } from "./diff.js";
import { byId, text } from "./dom.js";
import { describeRestore } from "./restoring.js";
import { followTheEnd } from "./scrolling.js";
import { openOutput, startQueue } from "./tray.js";
import { openDialog } from "./viewer.js";

/** What the page's commands do. Each resolves to whether it worked. */
const NO_TURN = "This conversation has no turn yet.";
let page = null;

/** `actions` has `go(address)` and `switched(chat)`, which is called when the mode may have changed. */
export function setUpActs(actions) {
  page = actions;
}

export function show(title, ...body) {
  openDialog(title);
  byId("viewer-body").replaceChildren(...body);
  return true;
}

export const table = (rows) => text("dl.help", rows.flatMap(([term, meaning]) => [text("dt", text("code", term)), text("dd", meaning)]));

export function settings(tab) {
  byId("open-settings").click();
  if (tab !== "Model") [...byId("tabs").children].find((each) => each.textContent === tab).click();
  return true;
}

export function leaveFor(workspace, id) {
  page.go(addressOf(workspace, id));
  return true;
}

export async function move(chat, verb, argument) {
  const partial = argument.toLowerCase() === "partial";
  if (verb === "redo" && argument && !partial) return chat.refuse("/redo takes no argument, or partial.");
  const path = argument.replace(/^@?["']?|["']$/g, "");
  const moved = await chat.move(verb, path && !partial ? { path } : { partial });
  if (!moved) return false;
  const did = moved.files.length > 0 && `${verb === "undo" ? "Undone" : "Applied again"}: ${moved.files.join(", ")}.`;
  const turns = moved.moved_conversation && "The turns that were taken back have returned.";
  return chat.say([turns, did, describeRestore(moved)].filter(Boolean).join(" "));
}

export function rewind(chat, number) {
  const { turns } = chat;
  if (!turns.length) return chat.refuse(NO_TURN);
  if (!number) return show("Go back to before a turn", table(turns.map(({ task }, index) => [`/rewind ${index + 1}`, task.split("\n")[0]])));
  const turn = turns[Number(number) - 1];
  return turn ? chat.rewind(turn.runId) : chat.refuse(`There is no such turn. This conversation has ${turns.length}.`);
}

export async function diff(chat) {
  const all = await Promise.all(chat.turns.map(({ runId }) => chat.changesOf(runId)));
  const last = all.find((changes) => changes?.can_undo);
  if (!last) return chat.say("/undo would take back no task of this conversation.");
  return show("What /undo would take back", text("div.files", diffCards(last.files.map((file) => file.diff).join(""))));
}

/** Resolves to the processes that `choice` names: a number, or all. Null if there is no such process. */
async function processes(chat, choice) {
  const all = chat.id ? await chat.attempt(() => call("GET", conversationPath(chat.id, "/processes"))) : [];
  const chosen = all?.filter(({ id }) => [String(id), "all"].includes(choice.toLowerCase()));
  if (chosen?.length === 0) chat.refuse(all.length ? "There is no such process. /ps lists them." : "There is no background process.");
  return chosen?.length ? chosen : null;
}

export async function ps(chat, number) {
  const chosen = await processes(chat, number || "all");
  if (!chosen) return !number;
  if (!number) return show("Background processes", table(chosen.map(({ id, command, state }) => [`/ps ${id}`, `${command}: ${state}`])));
  await openOutput(chosen[0].command, conversationPath(chat.id, `/processes/${chosen[0].id}`));
  return true;
}

export async function stop(chat, choice) {
  const chosen = await processes(chat, choice);
  const end = ({ id }) => call("DELETE", conversationPath(chat.id, `/processes/${id}`));
  return Boolean(chosen && (await chat.attempt(() => Promise.all(chosen.map(end)))));
}

export async function queue(chat, task) {
  if (task.toLowerCase() === "go") return startQueue(chat);
  if (task.toLowerCase() !== "clear") return chat.send(task);
  const dropped = chat.id ? await chat.attempt(() => call("DELETE", conversationPath(chat.id, "/queue"))) : [];
  return Boolean(dropped) && chat.say(dropped.length ? `Dropped: ${dropped.join("; ")}` : "No task waits.");
}

export function resume(chat, correction) {
  return chat.state === "stopped" ? chat.resume(correction) : chat.refuse("This conversation has no stopped task.");
}

export async function compact(chat, focus) {
  if (!chat.turns.length) return chat.refuse(NO_TURN);
  if (chat.isBusy) return chat.refuse("A task is running in this conversation. Wait for it, or stop it.");
  followTheEnd();
  if (!(await chat.compact(focus))) return false;
  return chat.say("From here on, the model reads this summary in place of the earlier turns.");
}

export async function fork(chat) {
  if (!chat.turns.length) return chat.refuse(NO_TURN);
  const made = await chat.attempt(() => call("POST", conversationPath(chat.id, "/fork")));
  return Boolean(made) && leaveFor(chat.workspace, made.conversation_id);
}

export function copy(chat) {
  if (!chat.lastAnswer) return chat.refuse("There is no answer to copy yet.");
  const write = async () => navigator.clipboard.writeText(chat.lastAnswer);
  return write().then(() => chat.say("Copied the last answer."), () => chat.refuse("The browser did not allow copying."));
}

/** Resolves to the server's reply, or to nothing. The next task must go to the conversation that was switched. */
async function switchIn(chat, method, rest, body) {
  const switching = chat.attempt(async () => {
    const id = await chat.begin();
    const reply = await call(method, conversationPath(id, rest), body);
    if (body && !chat.id) chat.unstoredId = id;
    return reply;
  });
  chat.switching = switching;
  await switching;
  if (chat.switching === switching) chat.switching = null;
  return switching;
}

export async function permissions(chat, mode) {
  const now = await (mode ? switchIn(chat, "PUT", "/mode", { mode }) : switchIn(chat, "GET", "/mode"));
  page.switched(chat);
  return Boolean(now) && chat.say(`The mode is ${now.mode}. ${now.description}`);
}

export async function think(chat, choice) {
  const lines = await switchIn(chat, "POST", "/think", { text: choice });
  return Boolean(lines) && chat.say(lines.join(" "));
}

export async function run(chat, command) {
  const ran = await chat.attempt(async () => {
    chat.say(`Running ${command}…`);
    followTheEnd();
    await chat.run(command);
    return true;
  });
  chat.say("");
  return Boolean(ran);
}

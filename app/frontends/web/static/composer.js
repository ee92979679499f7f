import { call, withQuery } from "./api.js";
import { onPress } from "./buttons.js";
import { commandIn } from "./commands.js";
import { byId, setText } from "./dom.js";
import { followTheEnd } from "./scrolling.js";
import { closeSuggestions, suggest, takeKey } from "./suggestions.js";
import { refreshTray } from "./tray.js";

const task = byId("task");
let current = () => null;
/** The turn that the next task replaces, as `{runId, task}`. */
let editing = null;
/** What is sent in quick succession arrives in that order. */
let sending = Promise.resolve();
let drawnState = null;

function setTask(words) {
  task.value = words;
  keepTask();
}

function keepTask() {
  sessionStorage.setItem("draft", task.value);
  task.style.height = "auto";
  task.style.height = `${task.scrollHeight}px`;
}

/** Puts words in the composer, before whatever is there. */
export function giveBack(words) {
  setTask([words, task.value].filter(Boolean).join("\n"));
}

export function editTurn(turn) {
  if (turn && turn.runId !== editing?.runId) giveBack(turn.task);
  editing = turn;
  byId("editing").hidden = !turn;
  if (turn) task.focus();
}

function submit(how) {
  const [words, chat, turn] = [task.value, current(), editing];
  if (!words.trim()) return;
  setTask("");
  closeSuggestions();
  followTheEnd();
  editTurn(null);
  const command = commandIn(words);
  const send = async () => {
    if (command) return command(chat);
    if (turn && !(await chat.rewind(turn.runId))) return false;
    return chat.isBusy && !turn ? chat.add(words.trim().startsWith("/") ? "queue" : how, words) : chat.send(words);
  };
  const attempt = async () => {
    if (!(await send())) giveBack(words);
    if (chat === current()) refreshTray(chat);
  };
  if (command) attempt();
  else sending = sending.then(attempt);
}

/** The server reads what comes before the task while it is typed. The task reports any problem itself. */
function readAhead({ id: storedId, unstoredId, workspace, isBusy }) {
  const id = storedId ?? unstoredId;
  const query = id ? { workspace, conversation_id: id } : { workspace };
  if (!isBusy) call("POST", withQuery("/read-ahead", query)).catch(() => null);
}

export function drawComposer({ isBusy, isStopping, state, lastRun }) {
  setText(byId("send"), isBusy ? "Steer" : "Send");
  setText(byId("resume"), lastRun?.hasLostItsServer ? "Retry" : "Resume");
  const hadFocus = byId("composer").contains(document.activeElement) && document.activeElement;
  task.placeholder = isBusy ? "Steer this task, or queue the next" : "Ask, or describe a change";
  byId("queue").hidden = byId("stop").hidden = !isBusy;
  byId("stop").ariaDisabled = isStopping ? "true" : null;
  byId("resume").hidden = state !== "stopped";
  // The buttons of a new state leave the box another width.
  if (state !== drawnState) keepTask();
  drawnState = state;
  if (hadFocus?.hidden) task.focus();
}

export function setUpComposer(currentConversation) {
  current = currentConversation;
  setTask(sessionStorage.getItem("draft") ?? "");
  byId("send").onclick = () => submit("steer");
  byId("queue").onclick = () => submit("queue");
  byId("stop").onclick = () => current().isStopping || current().stop();
  onPress(byId("resume"), () => current().resume());
  byId("stop-editing").onclick = () => {
    editTurn(null);
    task.focus();
  };
  task.onblur = closeSuggestions;
  task.oninput = () => {
    if (!sessionStorage.getItem("draft")) readAhead(current());
    keepTask();
    suggest(current().workspace);
  };
  task.onkeydown = (event) => {
    if (event.isComposing) return;
    const sends = event.key === "Enter" && !event.shiftKey;
    if (takeKey(event)) return event.preventDefault();
    if (!sends) return;
    event.preventDefault();
    submit(event.altKey ? "queue" : "steer");
  };
  for (const example of byId("examples").children) {
    example.onclick = () => {
      setTask([task.value.trim(), example.textContent].filter(Boolean).join("\n"));
      task.focus();
    };
  }
}

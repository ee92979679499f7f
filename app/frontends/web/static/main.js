import { call, explain, takeTokenFromAddress, withQuery } from "./api.js";
import { Conversation } from "./conversation.js";
import { byId, make } from "./dom.js";
import { openSettings } from "./settings.js";
import { setUpSidebar, showDrawer, showHistory } from "./sidebar.js";

const STATUSES = {
  idle: "Enter sends. Shift+Enter starts a new line.",
  waiting: "Waiting for your answer.",
  stopped: "This task is unfinished. Resume it, or send another.",
};
const [task, scroller, picker] = ["task", "scroller", "workspace"].map(byId);
let current = null;
let drawn = {};
let atBottom = true;

function open() {
  const id = new URLSearchParams(location.search).get("conversation");
  current?.close();
  current = new Conversation(id, picker.value, draw);
  atBottom = true;
  showDrawer(false);
  draw();
  current.sync();
  if (!id) task.focus();
}

function go(address) {
  history.pushState(null, "", address);
  open();
}

function setText(id, words) {
  if (byId(id).textContent !== words) byId(id).textContent = words;
}

function draw() {
  const { id, title, state, workspace, question, progress, problem } = current;
  const isBusy = state === "running" || state === "waiting";
  const stage = progress?.stage ?? "working";
  document.body.dataset.state = state;
  document.title = [state === "waiting" && "Needs you", title.slice(0, 60), "Mini Cursor"].filter(Boolean).join(" · ");
  setText("title", title || "New conversation");
  setText("folder", workspace);
  setText("problem", problem);
  setText("status", STATUSES[state] ?? `${stage[0].toUpperCase()}${stage.slice(1)}…`);
  setText("meter", state === "running" && progress ? meter(progress) : "");
  picker.value = workspace;
  byId("welcome").hidden = Boolean(id) || isBusy;
  byId("send").hidden = isBusy;
  byId("stop").hidden = !isBusy || !id;
  byId("resume").hidden = state !== "stopped";
  if (id && !location.search) history.replaceState(null, "", withQuery("/", { conversation: id }));
  if (drawn.id !== id || drawn.state !== state || drawn.workspace !== workspace) showHistory(workspace, id);
  // The question takes the focus, not its first button: what was typed ahead must never approve.
  if (question && question !== drawn.question && !task.value) question.element.focus({ preventScroll: true });
  if (!question && drawn.question && drawn.id === id) refocus(drawn.question.element);
  drawn = { id, state, workspace, question };
}

function refocus(answered) {
  const lost = document.activeElement === document.body || answered.contains(document.activeElement);
  if (lost && matchMedia("(pointer: fine)").matches) task.focus();
}

function meter({ tokens_per_second: speed, context_tokens: used, context_window: size }) {
  const parts = [speed && `${speed} tokens/s`, size && `${Math.round((100 * used) / size)}% of the context`];
  return parts.filter(Boolean).join(" · ");
}

function fitTask() {
  task.style.height = "auto";
  task.style.height = `${task.scrollHeight}px`;
}

function setTask(words) {
  task.value = words;
  fitTask();
}

async function send(event) {
  event.preventDefault();
  const words = task.value;
  if (!words.trim() || byId("send").hidden) return;
  setTask("");
  atBottom = true;
  if (!(await current.send(words))) setTask([words, task.value].filter(Boolean).join("\n"));
}

function setUpComposer() {
  byId("composer").onsubmit = send;
  byId("stop").onclick = () => current.stop();
  byId("resume").onclick = () => current.resume();
  task.oninput = fitTask;
  task.onkeydown = (event) => {
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) send(event);
  };
  for (const example of byId("examples").children) {
    example.onclick = () => {
      setTask(example.textContent);
      task.focus();
    };
  }
}

/** The page follows new events, unless the reader has scrolled up or opened a card. */
function setUpScrolling() {
  let lastTop = 0;
  scroller.onscroll = () => {
    const isNearEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;
    atBottom = isNearEnd || (atBottom && scroller.scrollTop >= lastTop);
    lastTop = scroller.scrollTop;
  };
  scroller.onclick = (event) => {
    if (event.target.closest("summary")) atBottom = false;
    else if (event.target.closest(".question button")) atBottom = true;
  };
  const observer = new ResizeObserver(() => atBottom && scroller.scrollTo(0, scroller.scrollHeight));
  [scroller, byId("transcript")].forEach((element) => observer.observe(element));
}

function setUpNavigation(workspaces) {
  const name = (path) => path.split(/[\\/]/).at(-1);
  const isClear = new Set(workspaces.map(name)).size === workspaces.length;
  picker.append(...workspaces.map((path) => make("option", { value: path }, (isClear && name(path)) || path)));
  picker.hidden = workspaces.length < 2;
  picker.onchange = byId("new").onclick = () => go("/");
  byId("open-settings").onclick = () => openSettings(current.workspace);
  byId("history").onclick = (event) => {
    const link = event.target.closest("a");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(link.href);
  };
  onpopstate = () => {
    takeTokenFromAddress();
    open();
  };
  // A terminal may have worked in this folder meanwhile.
  onfocus = () => {
    showHistory(current.workspace, current.id);
    current.sync();
  };
}

takeTokenFromAddress();
setUpSidebar();
setUpScrolling();
try {
  setUpNavigation((await call("GET", "/")).workspaces);
  setUpComposer();
  open();
} catch (error) {
  setText("problem", explain(error));
}

import { setUpActs } from "./acts.js";
import { addressOf, folderName, readAddress, setWorkspaces } from "./address.js";
import { call, explain } from "./api.js";
import { drawBar, refreshBar, setUpBar } from "./bar.js";
import { ignoreDoubleClicks, onPress } from "./buttons.js";
import { choose, drawComposer, editTurn, setUpComposer } from "./composer.js";
import { Conversation } from "./conversation.js";
import { byId, pause, setText } from "./dom.js";
import { refreshHistory, setUpHistory, showHistory } from "./history.js";
import { followTheEnd, setUpScrolling } from "./scrolling.js";
import { openSettings } from "./settings.js";
import { listFolders, setUpSidebar, showDrawer } from "./sidebar.js";
import { checkOf, meterOf, statusOf } from "./status.js";
import { takeTokenFromAddress } from "./token.js";
import { hasLiveEntries, refreshTray } from "./tray.js";
import { setUpViewer } from "./viewer.js";

const POLL_MS = 1500;
const [task, picker] = ["task", "workspace"].map(byId);
let workspaces = [];
let current = null;
let drawn = {};

function open() {
  const { workspace, id } = readAddress();
  current?.close();
  current = new Conversation(id, workspace ?? workspaces[0], { changed: draw, edit: editTurn, choose });
  if (!id && !workspaces.includes(current.workspace)) {
    current.problem = `This server was not started with ${workspace}. Choose a folder, or add it with --workspace.`;
    picker.hidden = false;
  }
  followTheEnd();
  draw();
  current.sync();
}

function go(address) {
  history.pushState(null, "", address);
  showDrawer(false);
  open();
  focusComposer();
}

/** On a touch screen the focus would bring up the keyboard, over the conversation. */
function focusComposer() {
  (matchMedia("(pointer: coarse)").matches ? byId("scroller") : task).focus();
}

function draw() {
  const { id, title, state, workspace, isBusy, lastRun } = current;
  const question = lastRun?.question;
  document.body.dataset.state = state;
  document.title = [state === "waiting" && "Needs you", title.slice(0, 60), folderName(workspace), "Mini Cursor"].filter(Boolean).join(" · ");
  setText(byId("title"), title || "New conversation");
  setText(byId("here"), folderName(workspace));
  setText(byId("folder"), workspace);
  setText(byId("problem"), current.problem);
  setText(byId("status"), statusOf(current));
  setText(byId("running-check"), checkOf(current));
  setText(byId("meter"), meterOf(current));
  picker.value = byId("here").title = workspace;
  byId("welcome").hidden = Boolean(id) || isBusy;
  byId("forward").hidden = !current.canGoForward || isBusy;
  drawComposer(current);
  drawBar(current);
  const view = JSON.stringify([id, state, workspace, current.turns.length]);
  if (drawn.current !== current || drawn.view !== view) {
    history.replaceState(null, "", addressOf(workspace, id));
    showHistory(workspace, id);
    refreshTray(current);
    refreshBar(current);
  }
  if (question !== drawn.question) moveFocus(question, drawn.current === current && drawn.question);
  drawn = { current, view, question };
}

function moveFocus(question, answered) {
  const active = document.activeElement;
  const isFree = active === document.body || active.closest("#scroller");
  // The question takes the focus, not its first button: what was typed ahead must never approve.
  if (question && isFree) question.element.focus({ preventScroll: true });
  else if (answered && (active === document.body || answered.element.contains(active))) focusComposer();
}

/** Other conversations, queued tasks and background processes move on with no event for this page. */
async function watch() {
  for (let last = null; ; await pause(POLL_MS)) {
    if (document.hidden) continue;
    const changed = (await call("GET", "/activity").catch(() => null))?.changed;
    if (changed !== last && changed !== undefined) catchUp();
    else if (current.isBusy || hasLiveEntries()) refreshTray(current);
    last = changed;
  }
}

function catchUp() {
  refreshHistory();
  refreshTray(current);
  refreshBar(current);
  current.sync();
}

function setUpNavigation() {
  // The list keeps the focus, so that the arrow keys can go on through the folders.
  picker.onchange = () => {
    history.pushState(null, "", addressOf(picker.value));
    open();
  };
  byId("new").onclick = () => go(addressOf(current.workspace));
  byId("open-settings").onclick = () => openSettings(current.workspace);
  byId("skip").onclick = () => task.focus();
  onPress(byId("review"), () => current.send("/review"));
  onPress(byId("forward"), () => current.forward());
  onpopstate = () => {
    takeTokenFromAddress();
    open();
  };
  // A terminal may have worked in this folder meanwhile.
  onfocus = catchUp;
}

takeTokenFromAddress();
ignoreDoubleClicks();
setUpSidebar();
setUpScrolling();
try {
  // `GET /` names the folders only to a client with the token. This request asks for it if need be.
  await call("GET", "/activity");
  ({ workspaces } = await call("GET", "/"));
} catch (error) {
  setText(byId("problem"), `${explain(error)} Reload the page to try again.`);
}
if (workspaces.length) {
  setWorkspaces(workspaces);
  listFolders(workspaces);
  setUpNavigation();
  setUpHistory(go);
  setUpComposer(() => current);
  setUpActs({ go, switched: refreshBar });
  setUpBar(() => current);
  setUpViewer(() => current.workspace);
  open();
  focusComposer();
  watch();
}

import { call, conversationPath, latestOnly } from "./api.js";
import { onPress } from "./buttons.js";
import { commandIn } from "./commands.js";
import { byId, count, setText } from "./dom.js";
import { percent } from "./status.js";

/** The row under the composer: the mode, the model, the window's use, Compact and Fork. */
const [mode, windowUse] = [byId("mode"), byId("window-use")];
/** The window's use between tasks, and the conversation that it is of. */
let resting = {};

const readStatus = latestOnly((chat) => chat.inEffect());
const readWindow = latestOnly(({ id }) => call("GET", conversationPath(id, "/window")).catch(() => null));

export async function refreshBar(chat) {
  if (chat.isClosed) return;
  const status = await readStatus(chat);
  if (status === undefined) return;
  setText(byId("model-name"), status?.model ?? "");
  if (status) mode.value = status.mode;
  if (!chat.turns.length || (chat.isBusy && chat.lastCall)) return;
  const use = await readWindow(chat);
  if (use === undefined || chat.isClosed) return;
  resting = { chat, use };
  drawBar(chat);
}

export function drawBar(chat) {
  const hasTurns = chat.turns.length > 0;
  const use = hasTurns && ((chat.isBusy && chat.lastCall) || (resting.chat === chat ? resting.use : chat.lastCall));
  byId("compact").hidden = !hasTurns || chat.state !== "idle";
  byId("fork").hidden = !hasTurns || chat.isBusy;
  windowUse.hidden = !use;
  if (!use) return;
  const { context_tokens: tokens, context_window: size } = use;
  windowUse.title = `About ${count(tokens, "token")} of ${size.toLocaleString("en")}`;
  windowUse.firstElementChild.value = tokens / size;
  setText(windowUse.children[1], percent(tokens / size));
}

export function setUpBar(current) {
  const perform = (words) => commandIn(words)(current());
  mode.onchange = () => perform(`/permissions ${mode.value}`);
  byId("model-name").onclick = () => perform("/model");
  onPress(byId("compact"), () => perform("/compact"));
  onPress(byId("fork"), () => perform("/fork"));
  byId("settings").addEventListener("close", () => refreshBar(current()));
}

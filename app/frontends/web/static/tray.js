import { call, conversationPath, explain, latestOnly } from "./api.js";
import { block, button, named } from "./buttons.js";
import { byId, fold, text } from "./dom.js";
import { openDialog } from "./viewer.js";

/** What stands above the composer: tasks that wait, background processes, and output for the next task. */
const drawn = { waiting: "", processes: "" };
let outputsFor = null;
let giveBack = () => {};

const read = latestOnly((id) => {
  const list = (rest) => (id ? call("GET", conversationPath(id, rest)).catch(() => []) : []);
  return Promise.all([list("/queue"), list("/processes")]);
});

export function setUpTray(toComposer) {
  giveBack = toComposer;
}

export const hasLiveEntries = () => Boolean(document.querySelector("#waiting li, #processes .running"));

export async function refreshTray(chat) {
  if (outputsFor?.chat !== chat || outputsFor.runId !== chat.lastRun?.id) byId("outputs").replaceChildren();
  const [waiting, processes] = (await read(chat.id)) ?? [];
  if (!waiting) return;
  redraw("waiting", waiting, () => waitingRows(chat, waiting));
  redraw("processes", processes, () => processes.map((each) => processRow(chat, each)));
}

export function showOutput(chat, command, output) {
  outputsFor = { chat, runId: chat.lastRun?.id };
  const heading = [text("code.grow", command), text("span.muted", "goes to the model with your next task")];
  byId("outputs").append(Object.assign(fold("tool", heading, block(text("pre.output", output))), { open: true }));
}

function redraw(id, entries, rows) {
  if (drawn[id] === JSON.stringify(entries)) return;
  drawn[id] = JSON.stringify(entries);
  if (byId(id).contains(document.activeElement)) byId("task").focus();
  byId(id).replaceChildren(...rows());
}

function waitingRows(chat, tasks) {
  const takeBack = async () => {
    const dropped = await chat.attempt(() => call("DELETE", conversationPath(chat.id, "/queue")));
    giveBack(dropped?.join("\n"));
    await refreshTray(chat);
  };
  const control = button(tasks.length > 1 ? "Take all back" : "Take back", takeBack, "quiet.small");
  return tasks.map((task, index) => text("li", text("b", "Waiting"), text("span.grow", task), !index && control));
}

function processRow(chat, { id, command, state, addresses }) {
  const path = conversationPath(chat.id, `/processes/${id}`);
  const stop = () => chat.attempt(() => call("DELETE", path)).then(() => refreshTray(chat));
  return text(
    state === "running" ? "li.running" : "li",
    text("code.grow", command),
    text("span.muted", state),
    ...addresses.map((href) => Object.assign(text("a", href), { href, target: "_blank", rel: "noreferrer" })),
    named(`Output of ${command}`, button("Output", () => openOutput(command, path), "quiet.small")),
    state === "running" && named(`Stop ${command}`, button("Stop", stop, "danger.small")),
  );
}

async function openOutput(command, path) {
  const load = async () => {
    const shown = await call("GET", path).then(
      ({ output }) => block(text("pre.output", output || "(no output)")),
      (error) => text("p.problem", explain(error)),
    );
    byId("viewer-body").replaceChildren(shown);
    byId("viewer-body").scrollTop = byId("viewer-body").scrollHeight;
  };
  openDialog(command);
  byId("viewer-tools").append(button("Read again", load, "small"));
  await load();
}

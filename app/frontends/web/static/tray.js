import { call, conversationPath, explain, latestOnly } from "./api.js";
import { block, button, named } from "./buttons.js";
import { byId, text } from "./dom.js";
import { giveBack } from "./drafts.js";
import { withoutImages } from "./pictures.js";
import { openDialog } from "./viewer.js";

/** What stands above the composer: tasks that wait, and background processes. */
const KINDS = { steer: "Steering", unread: "Not read", task: "Next", paused: "Paused" };
const drawn = { waiting: "", processes: "" };

const read = latestOnly((id) => {
  const list = (rest) => (id ? call("GET", conversationPath(id, rest)).catch(() => []) : []);
  return Promise.all([list("/waiting"), list("/processes")]);
});

export const hasLiveEntries = () => Boolean(document.querySelector("#waiting li, #processes .running"));

export async function refreshTray(chat) {
  if (chat.isClosed) return;
  const [waiting, processes] = (await read(chat.id)) ?? [];
  if (!waiting) return;
  redraw("waiting", [waiting, chat.isBusy], () => waiting.map((each) => waitingRow(chat, each)));
  redraw("processes", [processes, chat.id], () => processes.map((each) => processRow(chat, each)));
  // In a hidden tab, nobody would see the words come back.
  if (!document.hidden && !chat.loading) await returnUnread(chat, waiting);
}

function redraw(id, entries, rows) {
  if (drawn[id] === JSON.stringify(entries)) return;
  drawn[id] = JSON.stringify(entries);
  if (byId(id).contains(document.activeElement)) byId("task").focus();
  byId(id).replaceChildren(...rows());
}

/** Resolves to the entry's text. */
const take = async (chat, { id }) => (await call("DELETE", conversationPath(chat.id, `/waiting/${id}`))).text;

async function returnUnread(chat, waiting) {
  const texts = [];
  for (const entry of waiting.filter(({ kind }) => kind === "unread" || (kind === "steer" && !chat.isBusy))) {
    await take(chat, entry).then((words) => texts.push(words), () => null); // Another tab may have taken it.
  }
  if (!texts.length) return;
  giveBack(chat, [...new Set(texts)].join("\n"));
  chat.say("The task ended before the model read your words. They are back in the box.");
  await refreshTray(chat);
}

/** Takes the entry out of the tray. Its words go back to the box unless `send` takes them. */
async function takeOut(chat, entry, send) {
  const words = await chat.attempt(() => take(chat, entry));
  if (words && !(await send(words))) giveBack(chat, words);
  await refreshTray(chat);
}

const canStart = (chat, { kind }) => !chat.isBusy && ["task", "paused"].includes(kind);
const start = (chat, entry) => takeOut(chat, entry, (words) => chat.send(words));

export async function startQueue(chat) {
  const waiting = chat.id ? await chat.attempt(() => call("GET", conversationPath(chat.id, "/waiting"))) : [];
  if (!waiting) return false;
  const first = waiting.find((each) => canStart(chat, each));
  if (!first) return chat.refuse("The queue is not paused.");
  await start(chat, first);
  return true;
}

function waitingRow(chat, entry) {
  return text(
    "li",
    text("b", KINDS[entry.kind]),
    text("span.words", withoutImages(entry.text)),
    canStart(chat, entry) && button("Start", () => start(chat, entry), "small"),
    button("Take back", () => takeOut(chat, entry, () => false), "quiet.small"),
  );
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

export async function openOutput(command, path) {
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

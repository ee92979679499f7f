import { LABELS, aimOf, hintOf, isEarly, isEditing, placeholderOf } from "./aim.js";
import { call, withQuery } from "./api.js";
import { drawAttachments, setUpAttachments, uploading } from "./attachments.js";
import { onPress } from "./buttons.js";
import { commandIn } from "./commands.js";
import { byId, setText } from "./dom.js";
import { changeDraft, clearDraft, draftOf, giveBack, messageOf, onDraftChange } from "./drafts.js";
import { followTheEnd } from "./scrolling.js";
import { closeSuggestions, suggest, takeKey } from "./suggestions.js";
import { refreshTray } from "./tray.js";

const task = byId("task");
let current = () => null;
/** What is sent in quick succession arrives in that order. */
let sending = Promise.resolve();
let fittedTo = "";

export function editTurn({ runId, task: words }) {
  if (draftOf(current()).replaces !== runId) giveBack(current(), words, { replaces: runId });
  task.focus();
}

/** A question's button. Words that were typed for the question go along. Resolves to whether it was taken. */
export async function choose(question, choice) {
  const [chat, draft] = [current(), draftOf(current())];
  if (!question.takesNote || !draft.words.trim() || aimOf(chat, draft) !== "answer") return chat.answer(question, choice);
  return deliver(chat, (message) => chat.answer(question, choice, message));
}

/** Empties the composer and calls `send` with what it held. That comes back if `send` resolves to false. */
function deliver(chat, send) {
  const draft = draftOf(chat);
  const { replaces, question } = draft;
  clearDraft(chat);
  sending = sending.then(async () => {
    const isTaken = await send(messageOf(draft));
    if (!isTaken) giveBack(chat, messageOf(draft), { replaces, question });
    refreshTray(chat);
    return isTaken;
  });
  return sending;
}

/** A command takes no image, and nothing waits for it: it may run for minutes. */
async function perform(chat, words) {
  changeDraft(chat, { words: "" });
  if (!(await commandIn(words)(chat))) giveBack(chat, words);
  refreshTray(chat);
}

/** Images go beside a choice, as its note: "yes" with a path after it would be feedback. */
function answerWith(chat, question, draft) {
  if (question.choiceIn(draft.words)) return chat.answer(question, draft.words, draft.images.join("\n"));
  return chat.answer(question, messageOf(draft));
}

/** `chosen` is `queue` or `answer`, when the user has asked for that in place of what Enter would do. */
async function submit(chosen) {
  const chat = current();
  const pending = [chat.loading, chat.switching, uploading].filter(Boolean);
  if (pending.length) await Promise.all(pending);
  const [draft, { question }] = [draftOf(chat), chat];
  if (!draft.words.trim()) return draft.images.length && chat.refuse("Say what to do with the image.");
  const aim = aimOf(chat, draft);
  closeSuggestions();
  if (aim === "command") return perform(chat, draft.words);
  followTheEnd();
  const senders = {
    task: (message) => chat.send(message),
    replace: (message) => chat.replace(draft.replaces, message),
    answer: () => answerWith(chat, question, draft),
    steer: (message) => chat.add("steer", message),
    queue: (message) => chat.add("queue", message),
  };
  return deliver(chat, senders[(chat.isBusy && chosen) || aim]);
}

/** The server reads what comes before the task while it is typed. The task reports any problem itself. */
function readAhead({ query, isBusy }) {
  if (!isBusy) call("POST", withQuery("/read-ahead", query)).catch(() => null);
}

export function drawComposer(chat) {
  const { isBusy, isStopping, isElsewhere, state, lastRun, question } = chat;
  const draft = draftOf(chat);
  const aim = aimOf(chat, draft);
  const hadFocus = byId("composer").contains(document.activeElement) && document.activeElement;
  if (task.value !== draft.words) task.value = draft.words;
  task.placeholder = placeholderOf(chat);
  setText(byId("send"), LABELS[aim]);
  setText(byId("aim"), hintOf(chat, draft));
  setText(byId("resume"), lastRun?.hasLostItsServer ? "Retry" : "Resume");
  byId("queue").hidden = !["steer", "answer"].includes(aim);
  byId("as-answer").hidden = !(aim === "steer" && isEarly(chat, draft) && question.isAnsweredBy(draft.words));
  byId("stop").hidden = !isBusy || isElsewhere;
  byId("stop").ariaDisabled = isStopping ? "true" : null;
  byId("resume").hidden = state !== "stopped";
  byId("editing").hidden = !isEditing(chat, draft);
  drawAttachments(chat);
  fit([state, aim, draft.words, draft.images, innerWidth].join());
  if (hadFocus?.hidden) task.focus();
}

/** The box is as high as its words. Other buttons leave it another width. */
function fit(contents) {
  if (contents === fittedTo) return;
  fittedTo = contents;
  task.style.height = "auto";
  task.style.height = `${task.scrollHeight}px`;
}

export function setUpComposer(currentConversation) {
  current = currentConversation;
  onDraftChange(() => drawComposer(current()));
  addEventListener("resize", () => drawComposer(current()));
  setUpAttachments(current);
  byId("send").onclick = () => submit();
  byId("queue").onclick = () => submit("queue");
  byId("as-answer").onclick = () => submit("answer");
  byId("stop").onclick = () => current().isStopping || current().stop();
  onPress(byId("resume"), () => current().resume());
  byId("stop-editing").onclick = () => {
    changeDraft(current(), { replaces: null });
    task.focus();
  };
  setUpTyping();
  for (const example of byId("examples").children) {
    example.onclick = () => {
      changeDraft(current(), { words: [task.value.trim(), example.textContent].filter(Boolean).join("\n") });
      task.focus();
    };
  }
}

function setUpTyping() {
  let beginsAnew = false;
  // Until now the box had no draft to keep its words in.
  task.disabled = false;
  task.onblur = closeSuggestions;
  task.onbeforeinput = () => {
    const kept = task.value.slice(0, task.selectionStart) + task.value.slice(task.selectionEnd);
    beginsAnew = !kept.trim();
  };
  task.oninput = () => {
    const chat = current();
    if (!draftOf(chat).words) readAhead(chat);
    changeDraft(chat, { words: task.value, ...(beginsAnew && { question: chat.question?.id ?? null }) });
    beginsAnew = false;
    suggest(chat.workspace);
  };
  task.onkeydown = (event) => {
    if (event.isComposing) return;
    if (takeKey(event)) return event.preventDefault();
    if (event.key !== "Enter" || event.shiftKey) return;
    event.preventDefault();
    submit(event.altKey && "queue");
  };
}

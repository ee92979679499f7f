import { commandIn, isTaskCommand } from "./commands.js";

const AT_QUESTION = {
  plan: "Yes, no, a change or a question",
  stuck: "Give a hint to go on",
  clarify: "Your answer",
  trust: "Say yes or no",
  limit: "Say yes or no",
};

export const LABELS = { task: "Send", command: "Send", replace: "Replace", steer: "Steer", queue: "Queue it", answer: "Send answer" };

/** Words that were begun before a question opened were not meant for it. */
export const isEarly = ({ question }, draft) => Boolean(question && draft.words.trim() && draft.question !== question.id);

/** What Enter does with the draft: one of the keys of `LABELS`. */
export function aimOf(chat, draft) {
  const { question, isBusy, isCompacting } = chat;
  if (commandIn(draft.words)) return "command";
  if (!isBusy) return isEditing(chat, draft) ? "replace" : "task";
  if (isCompacting || isTaskCommand(draft.words)) return "queue";
  return question && !isEarly(chat, draft) && question.isAnsweredBy(draft.words) ? "answer" : "steer";
}

/** An edit replaces only the last turn, so it lapses if another tab has added one. */
export const isEditing = ({ isBusy, turns }, { replaces }) => !isBusy && Boolean(replaces) && replaces === turns.at(-1)?.runId;

export function placeholderOf({ question, isBusy, isCompacting }) {
  if (question) return AT_QUESTION[question.kind] ?? "Yes, no, or what to do instead";
  if (isCompacting) return "Queue the next task";
  return isBusy ? "Steer this task, or queue the next" : "Ask, or describe a change";
}

/** Says what becomes of the words, where the button's label leaves that open. */
export function hintOf(chat, draft) {
  const [aim, { question }] = [aimOf(chat, draft), chat];
  if (!question || !draft.words.trim()) return "";
  if (aim === "answer") return question.takesNote && question.kind !== "clarify" ? "These words also go along with a button above." : "";
  if (aim !== "steer") return "";
  const reason = isEarly(chat, draft) ? "You began this before the question" : "This question takes only a choice";
  return `${reason}, so these words steer the task once you have answered.`;
}

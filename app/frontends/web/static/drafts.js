import { imagesIn, withoutImages } from "./pictures.js";

/**
 * What the composer holds for one conversation, or for a folder's new one. It outlasts a reload.
 * `replaces` is the id of the run that is being edited. `question` is the one that was open when the words were begun.
 */
const EMPTY = { words: "", images: [], replaces: null, question: null };
const drafts = new Map();
let changed = () => {};

const keyOf = ({ id, workspace }) => (id ? `draft of ${id}` : `draft in ${workspace}`);

export function onDraftChange(listener) {
  changed = listener;
}

export function draftOf(chat) {
  const key = keyOf(chat);
  if (!drafts.has(key)) drafts.set(key, { ...EMPTY, ...JSON.parse(sessionStorage.getItem(key)) });
  return drafts.get(key);
}

function store(chat, draft) {
  drafts.set(keyOf(chat), draft);
  sessionStorage.removeItem(keyOf(chat));
  try {
    if (draft !== EMPTY) sessionStorage.setItem(keyOf(chat), JSON.stringify(draft));
  } catch {
    // A draft that is too large for the browser's storage lasts until a reload.
  }
}

export function changeDraft(chat, values) {
  store(chat, { ...draftOf(chat), ...values });
  changed();
}

export const clearDraft = (chat) => changeDraft(chat, EMPTY);

export function moveDraft(from, to) {
  store(to, draftOf(from));
  store(from, EMPTY);
}

/** As the server takes it: each image is a line with its path. */
export const messageOf = ({ words, images }) => [words, ...images].join("\n");

/** Puts a message back in its conversation's draft, before whatever is there. By default it answers no question. */
export function giveBack(chat, message, values = { question: null }) {
  const { words, images } = draftOf(chat);
  changeDraft(chat, {
    words: [withoutImages(message), words].filter(Boolean).join("\n"),
    images: [...new Set([...imagesIn(message), ...images])],
    ...values,
  });
}

import { Refused, call } from "./api.js";
import { button, named } from "./buttons.js";
import { byId, text } from "./dom.js";
import { changeDraft, draftOf } from "./drafts.js";
import { picture } from "./pictures.js";

/** The server's limits. A browser may report the refusal of a larger upload as a lost connection. */
const [MAX_IMAGES, MAX_MEGABYTES] = [8, 30];
let current = () => null;
let drawn = "";
/** Resolves once every image that was added has arrived or been refused. Null when none is on its way. */
export let uploading = null;

async function upload(chat, file) {
  if (draftOf(chat).images.length >= MAX_IMAGES) throw new Refused(`A message takes at most ${MAX_IMAGES} images.`);
  if (file.size > MAX_MEGABYTES * 1e6) throw new Refused(`It is over ${MAX_MEGABYTES} MB.`);
  if (!file.size) throw new Refused("It is empty.");
  const { path } = await call("POST", "/images", file);
  changeDraft(chat, { images: [...new Set([...draftOf(chat).images, path])] });
}

function attach(chat, files) {
  const uploadAll = async () => {
    const refusals = [];
    for (const file of files) {
      if (!(await chat.attempt(() => upload(chat, file).then(() => true)))) refusals.push(`${file.name} is not attached. ${chat.problem}`);
    }
    if (refusals.length) chat.refuse(refusals.join("\n"));
    if (uploading === mine) uploading = null;
  };
  const mine = Promise.resolve(uploading).then(uploadAll);
  uploading = mine;
}

export function drawAttachments(chat) {
  const { images } = draftOf(chat);
  if (drawn === images.join()) return;
  drawn = images.join();
  const row = (path, index) => {
    const remove = () => {
      changeDraft(current(), { images: images.filter((each) => each !== path) });
      byId("task").focus();
    };
    return text("li", picture(path, `Image ${index + 1}`), named(`Remove image ${index + 1}`, button("✕", remove, "quiet.small")));
  };
  byId("images").replaceChildren(...images.map(row));
}

export function setUpAttachments(currentConversation) {
  current = currentConversation;
  const picker = byId("image-files");
  byId("attach").onclick = () => picker.click();
  picker.onchange = () => {
    attach(current(), [...picker.files]);
    picker.value = "";
  };
  byId("task").onpaste = (event) => {
    const { files, types } = event.clipboardData;
    // A spreadsheet or a word processor copies a picture of the text beside the text.
    if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    attach(current(), [...files]);
  };
  const onDrag = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault(); // The browser would open the file in place of the page.
    byId("composer").classList.toggle("dropping", event.type === "dragover");
    if (event.type === "drop") attach(current(), [...event.dataTransfer.files]);
  };
  for (const type of ["dragover", "dragleave", "drop"]) addEventListener(type, onDrag);
}

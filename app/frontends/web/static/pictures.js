import { request } from "./api.js";
import { make, text } from "./dom.js";

/** A line of a message that is the path of an uploaded image. */
const IMAGE_LINE = /(?:^|\n)((?:\/|[A-Za-z]:\\)(?:.*[\\/])?pasted[\\/][0-9a-f]{16}\.png)$/gm;

export const imagesIn = (message) => [...message.matchAll(IMAGE_LINE)].map((found) => found[1]);

export const withoutImages = (message) => message.replace(IMAGE_LINE, "");

/** It is drawn on a canvas, since an `img` cannot send the token and the page's policy allows no `blob:` address. */
export function picture(path, label) {
  const element = text("span.picture.muted", label);
  const draw = async () => {
    const response = await request("GET", `/images/${path.split(/[\\/]/).at(-1)}`);
    const bitmap = await createImageBitmap(await response.blob());
    const canvas = make("canvas", { width: bitmap.width, height: bitmap.height, role: "img", ariaLabel: label });
    canvas.getContext("2d").drawImage(bitmap, 0, 0);
    element.replaceChildren(canvas);
  };
  draw().catch(() => element.append(" (cannot be shown)"));
  return element;
}

/** A list that holds the row of the message's images, if it has any. */
export function picturesOf(message) {
  const pictures = imagesIn(message).map((path, index) => picture(path, `Image ${index + 1}`));
  return pictures.length ? [text("div.pictures", pictures)] : [];
}

/** What the user said during a task, drawn like the task itself. */
export function userWords(message) {
  const words = withoutImages(message);
  return text("div.asking", picturesOf(message), words.trim() && text("p.said", words));
}

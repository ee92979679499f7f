export const byId = (id) => document.getElementById(id);

/** An element, named as `tag.class.class`. A string among the children is always text. */
export function make(name, properties = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const text = (name, ...children) => make(name, {}, ...children);

/** A screen reader would announce the same words again. */
export function setText(element, words) {
  if (element.textContent !== words) element.textContent = words;
}

/** A card that folds. */
export const fold = (kind, heading, ...body) =>
  text(`details.fold.${kind}`, text("summary", heading), text("div.body", ...body));

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

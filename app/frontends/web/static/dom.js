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

export const button = (label, onclick, kind = "") =>
  make(kind ? `button.${kind}` : "button", { type: "button", onclick }, label);

/** A card that folds. */
export const fold = (kind, heading, ...body) =>
  text(`details.fold.${kind}`, text("summary", heading), text("div.body", ...body));

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

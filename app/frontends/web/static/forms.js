import { explain } from "./api.js";
import { once } from "./buttons.js";
import { byId, make, text } from "./dom.js";

/** The parts that the panels of the settings share. */
export const field = (label, input, hint) => text("label.field", text("span", label), input, hint && text("small.muted", hint));

export function tell(words, tone = "good") {
  byId("settings-note").className = tone;
  byId("settings-note").textContent = words;
}

/** If it fails, the dialog says why. */
export async function attempt(action) {
  complain("");
  try {
    await action();
  } catch (error) {
    report(error);
  }
}

export const report = (error) => complain(explain(error));

export function complain(words) {
  tell("");
  byId("settings-problem").textContent = words;
}

/** Its first button submits it, once at a time. */
export function form(submit, ...children) {
  const element = make("form.fields.pairs", { autocomplete: "off", oninput: () => tell("") }, ...children);
  element.onsubmit = (event) => {
    event.preventDefault();
    once(element.querySelector("button.primary"), () => attempt(submit));
  };
  return element;
}

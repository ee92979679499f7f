import { explain } from "./api.js";
import { once } from "./buttons.js";
import { byId, make, text } from "./dom.js";

/** The parts that the panels of the settings share. */
export const field = (label, input, hint) => text("label.field", text("span", label), input, hint && text("small.muted", hint));

export function tell(words, tone = "good") {
  byId("settings-note").className = tone;
  byId("settings-note").textContent = words;
}

/** Resolves to whether it worked. If not, the dialog says why. */
export async function attempt(action) {
  byId("settings-problem").textContent = "";
  tell("");
  try {
    await action();
    return true;
  } catch (error) {
    complain(explain(error));
    return false;
  }
}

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

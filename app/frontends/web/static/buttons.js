import { make, pause } from "./dom.js";

/** Runs `action` unless `control` is still busy with the last one. `disabled` would drop the keyboard's focus. */
export async function once(control, action) {
  if (control.ariaDisabled === "true") return;
  control.ariaDisabled = "true";
  try {
    await action();
  } finally {
    control.ariaDisabled = null;
  }
}

export function onPress(control, action) {
  control.onclick = () => once(control, action);
  return control;
}

export const button = (label, action, kind = "") =>
  onPress(make(kind ? `button.${kind}` : "button", { type: "button" }, label), action);

/** Several buttons may have one label. `name` tells them apart for a screen reader. */
export const named = (name, control) => Object.assign(control, { ariaLabel: name });

/** After a quick reply, the second click of a double click would land on whatever took the button's place. */
export function ignoreDoubleClicks() {
  const ignore = (event) => {
    if (event.detail < 2 || !event.target.closest("button:not(.repeats)")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", ignore, { capture: true });
  // On text it would select a word, and the page stops following events for a selection.
  let beganOnButton = false;
  addEventListener("mousedown", (event) => {
    if (event.detail < 2) beganOnButton = Boolean(event.target.closest("button"));
    else if (beganOnButton) event.preventDefault();
  });
}

export function copyButton(read) {
  const control = make("button.quiet.small.copy", { type: "button", ariaLive: "polite" }, "Copy");
  control.onclick = async () => {
    try {
      await navigator.clipboard.writeText(read());
      control.textContent = "Copied";
    } catch {
      control.textContent = "The browser did not allow it";
    }
    await pause(2000);
    control.textContent = "Copy";
  };
  return control;
}

/** Text that scrolls and can be copied. */
export function block(pre) {
  pre.tabIndex = 0;
  const wrapper = make("div.block");
  pre.replaceWith(wrapper);
  wrapper.append(copyButton(() => pre.textContent), pre);
  return wrapper;
}

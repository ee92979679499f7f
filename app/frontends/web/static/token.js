import { byId } from "./dom.js";

const tokenIn = (link) => new URLSearchParams(link.split("#")[1]).get("token");
let asking = null;
let wasDeclined = false;

export const storedToken = () => localStorage.getItem("token") ?? "";

export function takeTokenFromAddress() {
  const token = tokenIn(location.hash);
  if (!token) return;
  localStorage.setItem("token", token);
  history.replaceState(null, "", location.pathname + location.search);
}

/**
 * Resolves to whether one was given. `wasRefused` says that the one typed just before was wrong.
 * After Cancel only an action asks again, since the page's polling would reopen the dialog at once.
 */
export function askForToken({ wasRefused, isAction }) {
  if (wasDeclined && !isAction) return false;
  asking ??= new Promise((resolve) => {
    const [dialog, input] = [byId("unlock"), byId("token")];
    input.value = dialog.returnValue = "";
    byId("unlock-problem").textContent = wasRefused ? "The server refused that token. Copy it again from the terminal." : "";
    dialog.onclose = () => {
      const typed = input.value.trim();
      if (dialog.returnValue === "unlock") localStorage.setItem("token", tokenIn(typed) ?? typed);
      [asking, wasDeclined] = [null, !dialog.returnValue];
      resolve(Boolean(dialog.returnValue));
    };
    // After a restart, `web` gives the new token to a new tab.
    window.onstorage = ({ key }) => key === "token" && dialog.close("from-another-tab");
    dialog.showModal();
  });
  return asking;
}

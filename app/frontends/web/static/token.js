import { byId } from "./dom.js";

const tokenIn = (link) => new URLSearchParams(link.split("#")[1]).get("token");
let asking = null;

export const storedToken = () => localStorage.getItem("token") ?? "";

export function takeTokenFromAddress() {
  const token = tokenIn(location.hash);
  if (!token) return;
  localStorage.setItem("token", token);
  history.replaceState(null, "", location.pathname + location.search);
}

/** Resolves to whether one was given. `wasRefused` says that the one typed just before was wrong. */
export function askForToken(wasRefused) {
  asking ??= new Promise((resolve) => {
    const [dialog, input] = [byId("unlock"), byId("token")];
    input.value = dialog.returnValue = "";
    byId("unlock-problem").textContent = wasRefused ? "The server refused that token. Copy it again from the terminal." : "";
    dialog.onclose = () => {
      const typed = input.value.trim();
      if (dialog.returnValue) localStorage.setItem("token", tokenIn(typed) ?? typed);
      asking = null;
      resolve(Boolean(dialog.returnValue));
    };
    dialog.showModal();
  });
  return asking;
}

import { folderName } from "./address.js";
import { byId, make } from "./dom.js";
import { revealCurrentRow } from "./history.js";

const THEMES = ["system", "light", "dark"];
const isOpen = () => document.body.classList.contains("drawer");

/** On a phone the sidebar is a drawer, and what lies behind it is out of the keyboard's reach. */
export function showDrawer(open) {
  document.body.classList.toggle("drawer", open);
  byId("menu").ariaExpanded = String(open);
  document.querySelector("main").inert = byId("skip").inert = open;
  if (!open) return;
  byId("new").focus();
  revealCurrentRow();
}

function closeDrawer() {
  showDrawer(false);
  byId("menu").focus();
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  localStorage.setItem("theme", theme);
  byId("theme").textContent = `Theme: ${theme}`;
  byId("theme").onclick = () => setTheme(THEMES[(THEMES.indexOf(theme) + 1) % THEMES.length]);
}

export function listFolders(workspaces) {
  byId("workspace").append(...workspaces.map((path) => make("option", { value: path }, folderName(path))));
  byId("workspace").hidden = workspaces.length < 2;
}

export function setUpSidebar() {
  setTheme(localStorage.getItem("theme") ?? THEMES[0]);
  byId("menu").onclick = () => showDrawer(true);
  byId("shade").onclick = byId("close-drawer").onclick = closeDrawer;
  // The event comes a frame after the new layout, in which the drawer may have been opened already.
  addEventListener("resize", () => {
    const hasDrawer = byId("menu").offsetParent !== null;
    if (isOpen() && !hasDrawer) showDrawer(false);
  });
  addEventListener("keydown", (event) => {
    if (event.key === "Escape" && isOpen() && !document.querySelector("dialog[open]")) closeDrawer();
  });
}

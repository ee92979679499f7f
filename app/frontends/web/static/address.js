import { withQuery } from "./api.js";

export function readAddress() {
  const query = new URLSearchParams(location.search);
  return { workspace: query.get("workspace"), id: query.get("conversation") };
}

export const addressOf = (workspace, id) => withQuery("/", id ? { workspace, conversation: id } : { workspace });

let workspaces = [];
const lastPart = (path) => path.split(/[\\/]/).at(-1);

export function setWorkspaces(paths) {
  workspaces = paths;
}

/** Its last part, unless another of the server's folders ends the same. */
export function folderName(path) {
  const isShared = workspaces.some((other) => other !== path && lastPart(other) === lastPart(path));
  return (!isShared && lastPart(path)) || path;
}

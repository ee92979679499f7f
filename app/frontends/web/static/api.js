import { byId } from "./dom.js";

/** The server answered, and said no. Any other error means that it was not reached. */
export class Refused extends Error {}

export const explain = (error) =>
  error instanceof Refused ? error.message : "The server does not answer. Is it still running?";

export function takeTokenFromAddress() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  localStorage.setItem("token", token);
  history.replaceState(null, "", location.pathname + location.search);
}

let asking = null;

function askForToken() {
  asking ??= new Promise((resolve) => {
    const [dialog, input] = [byId("unlock"), byId("token")];
    input.value = dialog.returnValue = "";
    dialog.onclose = () => {
      if (dialog.returnValue) localStorage.setItem("token", input.value.trim());
      asking = null;
      resolve(Boolean(dialog.returnValue));
    };
    dialog.showModal();
  });
  return asking;
}

export async function request(method, path, { body, headers, signal } = {}) {
  for (;;) {
    const response = await fetch(path, {
      method,
      signal,
      body: JSON.stringify(body),
      headers: {
        Authorization: `Bearer ${localStorage.getItem("token") ?? ""}`,
        "Content-Type": "application/json",
        ...headers,
      },
    });
    if (response.ok) return response;
    if (response.status === 401 && (await askForToken())) continue;
    const problem = await response.json().catch(() => ({}));
    throw new Refused(problem.detail ?? `The server said: ${response.status} ${response.statusText}.`);
  }
}

export async function call(method, path, body) {
  const response = await request(method, path, { body });
  return response.status === 204 ? null : response.json();
}

export const withQuery = (path, values) => `${path}?${new URLSearchParams(values)}`;

export const conversationPath = (id, rest = "") => `/conversations/${encodeURIComponent(id)}${rest}`;

/** `EventSource` can send neither a body nor a token, so the stream is read here. */
export async function* eventsOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const blocks = (rest + chunk.value).split("\n\n");
    rest = blocks.pop();
    for (const block of blocks) {
      const data = block.match(/^data: (.*)$/m);
      if (data) yield { id: block.match(/^id: (.*)$/m)[1], event: JSON.parse(data[1]) };
    }
  }
}

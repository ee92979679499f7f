import { askForToken, storedToken } from "./token.js";

/** The server answered, and said no. Any other error means that it was not reached. */
export class Refused extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export const explain = (error) =>
  error instanceof Refused ? error.message : "The server does not answer. Is it still running?";

export async function request(method, path, { body, headers, signal } = {}) {
  const isFile = body instanceof Blob;
  for (let hasAsked = false; ; hasAsked = true) {
    const response = await fetch(path, {
      method,
      signal,
      body: isFile ? body : JSON.stringify(body),
      headers: {
        Authorization: `Bearer ${storedToken()}`,
        "Content-Type": isFile ? "application/octet-stream" : "application/json",
        ...headers,
      },
    });
    if (response.ok) return response;
    if (response.status === 401 && (await askForToken({ wasRefused: hasAsked, isAction: method !== "GET" }))) continue;
    const problem = await response.json().catch(() => ({}));
    throw new Refused(problem.detail ?? `The server said: ${response.status} ${response.statusText}.`, response.status);
  }
}

export async function call(method, path, body) {
  const response = await request(method, path, { body });
  return response.status === 204 ? null : response.json();
}

export const withQuery = (path, values) => `${path}?${new URLSearchParams(values)}`;

export const conversationPath = (id, rest = "") => `/conversations/${encodeURIComponent(id)}${rest}`;

/** Wraps `ask` so that a reply which a later request has overtaken resolves to undefined. */
export function latestOnly(ask) {
  let latest = 0;
  return async (...given) => {
    const mine = ++latest;
    const reply = await ask(...given);
    return mine === latest ? reply : undefined;
  };
}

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

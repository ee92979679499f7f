import { Refused, call, conversationPath, eventsOf, explain, request, withQuery } from "./api.js";
import { byId } from "./dom.js";
import { Stepper } from "./stepper.js";
import { RunView } from "./transcript.js";

const RETRY_MS = 1500;
const isActive = (state) => state === "running" || state === "waiting";

/** Keeps the page in step with one conversation on the server, through reloads and lost connections. */
export class Conversation {
  title = "";
  state = "idle";
  progress = null;
  problem = "";
  #runs = [];
  #stepper;
  #lastEventId = null;
  #following = null;
  #sending = false;
  #closed = new AbortController();
  #onChange;

  /** `id` is null until the first task is sent. */
  constructor(id, workspace, onChange) {
    [this.id, this.workspace, this.#onChange] = [id, workspace, onChange];
    this.#clear();
  }

  get question() {
    return this.#runs.at(-1)?.question;
  }

  close() {
    this.#closed.abort();
  }

  /** Resolves to whether the server took the task. */
  async send(query) {
    await this.#following;
    if (isActive(this.state)) return false;
    const before = this.state;
    this.#sending = true;
    this.#set({ state: "running", progress: null });
    const body = { query: query.toWellFormed(), workspace: this.workspace, conversation_id: this.id };
    const response = await this.#attempt(() => request("POST", "/chat", { body, signal: this.#closed.signal }));
    this.#sending = false;
    this.#set(response ? { id: response.headers.get("X-Conversation-Id") } : { state: before });
    if (response) this.sync(response);
    return Boolean(response);
  }

  stop() {
    return this.#post("/cancel");
  }

  resume() {
    return this.#post("/resume");
  }

  /** Catches up, and then follows the task if there is one. `stream` is one that is open already. */
  sync(stream = null) {
    if (!this.id || this.#sending) return;
    this.#following ??= this.#follow(stream).then(() => {
      this.#following = null;
      this.#refreshChanges();
    });
  }

  async #follow(stream) {
    for (let lost = false; !this.#closed.signal.aborted; stream = null) {
      try {
        if (stream) await this.#read(stream);
        await this.#load();
        if (lost) this.#set({ problem: "" });
        lost = false;
        if (!isActive(this.state)) break;
        const options = { headers: { "Last-Event-ID": this.#lastEventId }, signal: this.#closed.signal };
        await this.#read(await request("GET", conversationPath(this.id, "/events"), options));
      } catch (error) {
        lost = !(error instanceof Refused);
        this.#set({ problem: lost ? "The connection is lost. Trying again…" : error.message });
        if (!lost) break;
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
  }

  async #load() {
    const stored = await call("GET", conversationPath(this.id));
    if (this.#closed.signal.aborted) return;
    if (stored.last_event_id !== this.#lastEventId) {
      this.#clear();
      stored.events.forEach((event) => this.#show(event));
      this.#lastEventId = stored.last_event_id;
      if (isActive(stored.state)) this.#refreshChanges();
    }
    if (!isActive(stored.state)) this.#runs.at(-1)?.closeQuestion();
    this.#set({ title: stored.title, workspace: stored.workspace, state: stored.state });
  }

  async #read(response) {
    for await (const { id, event } of eventsOf(response)) {
      if (this.#closed.signal.aborted) return;
      this.#lastEventId = id;
      this.#show(event);
      const state = event.type === "approval" ? "waiting" : "running";
      const progress = event.type === "progress" ? event : event.type === "start" ? null : this.progress;
      this.#set({ state, progress, title: this.title || (event.type === "start" ? event.task : "") });
    }
  }

  #show(event) {
    if (event.type === "start") {
      this.#runs.push(new RunView(event, this.#actionsFor(event.run_id)));
      byId("transcript").append(this.#runs.at(-1).element);
    }
    this.#runs.at(-1)?.add(event);
    this.#stepper.add(event);
  }

  #actionsFor(runId) {
    return {
      reply: (id, answer, note) => this.#post("/answer", { id, answer, note }),
      changes: () => call("GET", conversationPath(this.id, `/runs/${runId}/changes`)).catch(() => null),
      move: async (verb, partial) => {
        const path = withQuery(`/${verb}`, { workspace: this.workspace, run_id: runId, partial });
        const moved = await this.#attempt(() => call("POST", path));
        if (this.#following) this.#refreshChanges();
        this.sync();
        return moved;
      },
    };
  }

  #refreshChanges() {
    this.#runs.forEach((run) => run.refreshChanges());
  }

  async #post(rest, body) {
    const response = await this.#attempt(() => request("POST", conversationPath(this.id, rest), { body }));
    this.sync();
    return Boolean(response);
  }

  async #attempt(action) {
    this.#set({ problem: "" });
    try {
      return await action();
    } catch (error) {
      this.#set({ problem: explain(error) });
      return null;
    }
  }

  #clear() {
    this.#runs = [];
    this.#stepper = new Stepper(byId("stepper"));
    byId("transcript").replaceChildren();
  }

  #set(values) {
    Object.assign(this, values);
    if (!this.#closed.signal.aborted) this.#onChange();
  }
}

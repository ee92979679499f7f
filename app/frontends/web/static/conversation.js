import { Refused, call, conversationPath, eventsOf, explain, request, withQuery } from "./api.js";
import { byId, pause } from "./dom.js";
import { describeRestore } from "./restoring.js";
import { Stepper } from "./stepper.js";
import { RunView } from "./transcript.js";

const RETRY_MS = 1500;
const isActive = (state) => state === "running" || state === "waiting";

/** Keeps the page in step with one conversation on the server, through reloads and lost connections. */
export class Conversation {
  title = "";
  state = "idle";
  progress = null;
  /** The check that is running, which may be beside a model call. */
  check = null;
  problem = "";
  /** What the last action did, or is doing. */
  news = "";
  isStopping = false;
  canGoForward = false;
  /** The server's id for a conversation whose mode was switched before its first task. It has no log to show yet. */
  unstoredId = null;
  #runs = [];
  #takenBack = new Set();
  #stepper;
  #lastEventId = null;
  #following = null;
  #isStale = false;
  #isLost = false;
  #starting = null;
  #closed = new AbortController();
  #page;

  /** `id` is null until the first task is sent. `page` has `changed()` and `edit(run)`. */
  constructor(id, workspace, page) {
    [this.id, this.workspace, this.#page] = [id, workspace, page];
    this.#clear();
  }

  get isBusy() {
    return isActive(this.state);
  }

  get lastRun() {
    return this.#runs.at(-1);
  }

  close() {
    this.#closed.abort();
  }

  /** Resolves to whether the server took the task. */
  async send(query) {
    if (this.#isLost) return false;
    if (this.isBusy) return this.add("queue", query);
    const before = this.state;
    this.#set({ state: "running", progress: null });
    const body = { query: query.toWellFormed(), workspace: this.workspace, conversation_id: this.id ?? this.unstoredId };
    // It is not given up when the page moves on, since nobody could then say whether the task had started.
    this.#starting = Promise.resolve(this.#following).then(() => this.attempt(() => request("POST", "/chat", { body })));
    const response = await this.#starting;
    this.#starting = null;
    this.#set(response ? { id: response.headers.get("X-Conversation-Id"), state: "running" } : { state: before });
    if (response) this.sync(response);
    return Boolean(response);
  }

  /** `how` is `steer` or `queue`. */
  async add(how, words) {
    await this.#starting;
    return Boolean(this.id && (await this.post(`/${how}`, { text: words.toWellFormed() })));
  }

  async stop() {
    this.#set({ isStopping: true });
    await this.#starting;
    if (!this.id || !(await this.post("/cancel"))) this.#set({ isStopping: false });
  }

  async resume() {
    this.#set({ state: "running", progress: null });
    await this.post("/resume");
  }

  /** Resolves to whether it went back. */
  rewind(runId) {
    return this.#moveTurns(`/runs/${runId}/rewind`, "Went back to before that turn.");
  }

  forward() {
    return this.#moveTurns("/forward", "The turns and their changes are back.");
  }

  /** An undo or a redo in this folder. Resolves once the receipts show it. */
  async move(verb, options) {
    const path = withQuery(`/${verb}`, { workspace: this.workspace, ...options });
    const moved = await this.attempt(() => call("POST", path));
    await this.#refreshChanges();
    this.sync();
    return moved;
  }

  /** For an action that needs a conversation before it has a task. */
  async begin() {
    const path = withQuery("/conversations", { workspace: this.workspace });
    await this.#starting;
    return this.id ?? this.unstoredId ?? (await call("POST", path)).conversation_id;
  }

  async post(rest, body) {
    const response = await this.attempt(() => request("POST", conversationPath(this.id, rest), { body }));
    this.sync();
    return response;
  }

  /** Null if it failed, and the page then says why. */
  async attempt(action) {
    this.#set({ problem: "", news: "" });
    try {
      return await action();
    } catch (error) {
      this.#set({ problem: explain(error) });
      return null;
    }
  }

  say(news) {
    this.#set({ news });
  }

  /** Catches up, and then follows the task if there is one. `stream` is one that is open already. */
  sync(stream = null) {
    if (!this.id || this.#starting) return;
    if (this.#closed.signal.aborted) return void stream?.body.cancel();
    this.#isStale = true;
    this.#following ??= this.#follow(stream).then(() => {
      this.#following = null;
      this.#refreshChanges();
    });
  }

  async #moveTurns(rest, success) {
    const moved = await (await this.post(rest))?.json();
    if (moved?.is_held) this.#set({ problem: describeRestore(moved) });
    else if (moved) this.say(`${success} ${describeRestore(moved)}`);
    return Boolean(moved) && !moved.is_held;
  }

  async #follow(stream) {
    for (; !this.#closed.signal.aborted; stream = null) {
      try {
        if (stream) await this.#read(stream);
        this.#isStale = false;
        const isAtWork = await this.#load();
        if (this.#isLost) this.#set({ problem: "" });
        this.#isLost = false;
        if (!isAtWork && !this.#isStale) break;
        const options = { headers: { "Last-Event-ID": this.#lastEventId }, signal: this.#closed.signal };
        if (isAtWork) await this.#read(await request("GET", conversationPath(this.id, "/events"), options));
      } catch (error) {
        this.#isLost = !(error instanceof Refused);
        this.#set({ problem: this.#isLost ? "The connection is lost. Trying again…" : error.message });
        if (!this.#isLost) break;
        await pause(RETRY_MS);
      }
    }
  }

  /** Resolves to whether a task runs or waits. */
  async #load() {
    const stored = await call("GET", conversationPath(this.id));
    if (this.#closed.signal.aborted) return false;
    const { title, workspace, state, turns } = stored;
    this.workspace = workspace;
    if (stored.last_event_id !== this.#lastEventId) {
      this.#clear();
      stored.events.forEach((event) => this.#show(event));
      this.#lastEventId = stored.last_event_id;
      if (isActive(state)) this.#refreshChanges();
    }
    if (!isActive(state)) this.lastRun?.settle();
    this.#takenBack = new Set(this.#runs.map((run) => run.id).filter((id) => !turns.includes(id)));
    const isStopping = this.isStopping && isActive(state);
    this.#set({ title, state: this.#starting ? this.state : state, isStopping, canGoForward: stored.can_go_forward });
    if (stored.damage && !this.problem) this.#set({ problem: stored.damage });
    return isActive(state);
  }

  async #read(response) {
    for await (const { id, event } of eventsOf(response)) {
      if (this.#closed.signal.aborted) return;
      this.#lastEventId = id;
      this.#show(event);
      if (event.type === "start") Object.assign(this, { progress: null, check: null, canGoForward: false, title: this.title || event.task });
      if (event.type === "progress" && event.check) this.check = event.check.is_over ? null : event.check;
      else if (event.type === "progress") this.progress = event;
      if (event.type === "done") this.#refreshChanges();
      this.#set({ state: event.type === "approval" ? "waiting" : "running" });
    }
  }

  #show(event) {
    if (event.type === "start") {
      this.lastRun?.settle();
      this.#runs.push(new RunView(event, this.#actionsFor(event)));
      byId("transcript").append(this.lastRun.element);
    }
    this.lastRun?.add(event);
    this.#stepper.add(event);
  }

  #actionsFor({ run_id: runId, task }) {
    return {
      workspace: this.workspace,
      reply: async (id, answer, note) => Boolean(await this.post("/answer", { id, answer, note })),
      changes: () => call("GET", conversationPath(this.id, `/runs/${runId}/changes`)).catch(() => null),
      move: (verb, options) => this.move(verb, { run_id: runId, ...options }),
      rewind: () => this.rewind(runId),
      edit: () => this.#page.edit({ runId, task }),
      retry: () => this.send(task),
      send: (words) => this.send(words),
    };
  }

  #refreshChanges() {
    return Promise.all(this.#runs.map((run) => run.refreshChanges()));
  }

  #clear() {
    this.#runs = [];
    this.#stepper = new Stepper(byId("stepper"));
    byId("transcript").replaceChildren();
  }

  #set(values) {
    Object.assign(this, values);
    if (this.#closed.signal.aborted) return;
    const last = this.#runs.findLast((run) => !this.#takenBack.has(run.id));
    for (const run of this.#runs) run.place({ isKept: !this.#takenBack.has(run.id), isLast: run === last, isBusy: this.isBusy });
    byId("stepper").classList.toggle("outdated", last !== this.lastRun);
    this.#page.changed();
  }
}

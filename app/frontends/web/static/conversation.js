import { Refused, call, conversationPath, eventsOf, explain, request, withQuery } from "./api.js";
import { asideCard } from "./cards.js";
import { byId, pause } from "./dom.js";
import { moveDraft } from "./drafts.js";
import { picturesOf, withoutImages } from "./pictures.js";
import { describeRestore } from "./restoring.js";
import { Stepper } from "./stepper.js";
import { RunView } from "./transcript.js";

const RETRY_MS = 1500;
const isActive = (state) => state === "running" || state === "waiting";

/** An event's id is `EVENTS.CHARACTERS`. */
function isAfter(id, other) {
  const [[events, characters], [otherEvents, otherCharacters]] = [id, other].map((each) => each.split(".").map(Number));
  return (events - otherEvents || characters - otherCharacters) > 0;
}

/** Keeps the page in step with one conversation on the server, through reloads and lost connections. */
export class Conversation {
  title = "";
  state = "idle";
  progress = null;
  /** The last `progress` of a model call, which has the window's use. */
  lastCall = null;
  /** The check that is running, which may be beside a model call. */
  check = null;
  problem = "";
  /** What the last action did, or is doing. */
  news = "";
  isStopping = false;
  isCompacting = false;
  /** Another process runs its task. */
  isElsewhere = false;
  canGoForward = false;
  /** The model's last words. */
  lastAnswer = "";
  /** Resolves once the page has tried to read how the conversation stands: at first, and after a task. Otherwise null. */
  loading = null;
  /** Resolves once the last switch of the mode or of thinking has reached the server. */
  switching = null;
  #endLoading = () => {};
  #runs = [];
  #asidesDrawn = 0;
  #tasks = new Map();
  #lastType = "";
  #takenBack = new Set();
  #stepper;
  #lastEventId = null;
  /** Where the log ended when it was last read. */
  #storedEnd = "0.0";
  #following = null;
  #isStale = false;
  #isLost = false;
  #starting = null;
  #closed = new AbortController();
  #page;

  /** `id` is null until the first task is sent. `page` has `changed()`, `edit(run)` and `choose(question, choice)`. */
  constructor(id, workspace, page) {
    [this.id, this.workspace, this.#page] = [id, workspace, page];
    this.#stepper = new Stepper(byId("stepper"));
    byId("transcript").replaceChildren();
    if (id) this.#awaitState();
  }

  get isBusy() {
    return isActive(this.state);
  }

  /** The page has gone on to another conversation. */
  get isClosed() {
    return this.#closed.signal.aborted;
  }

  /** The server's id for a conversation whose mode was switched before its first task. It has no log to show yet. */
  get unstoredId() {
    return sessionStorage.getItem(this.#unstoredKey);
  }

  set unstoredId(id) {
    if (id) sessionStorage.setItem(this.#unstoredKey, id);
    else sessionStorage.removeItem(this.#unstoredKey);
  }

  get #unstoredKey() {
    return `new conversation in ${this.workspace}`;
  }

  /** Names it to a route that also serves a conversation that has not begun. */
  get query() {
    const [id, { workspace }] = [this.id ?? this.unstoredId, this];
    return id ? { workspace, conversation_id: id } : { workspace };
  }

  get lastRun() {
    return this.#runs.at(-1);
  }

  get question() {
    return (this.state === "waiting" && this.lastRun?.question) || null;
  }

  /** The turns that the model knows of, as `{runId, task}`. */
  get turns() {
    return [...this.#tasks].filter(([runId]) => !this.#takenBack.has(runId)).map(([runId, task]) => ({ runId, task }));
  }

  close() {
    this.#closed.abort();
    this.#endLoading();
  }

  /** The server has stored a new conversation under this id. Its draft goes with it. */
  adopt(id) {
    if (!this.id && !this.isClosed) moveDraft(this, { id });
    if (id === this.unstoredId) this.unstoredId = null;
    this.#set({ id });
  }

  /** Resolves to whether the server took the task. */
  async send(query) {
    if (this.#isLost) return false;
    if (this.isBusy) return this.add("queue", query);
    const before = this.state;
    this.#set({ state: "running", progress: null });
    const body = { query: query.toWellFormed(), ...this.query };
    // It is not given up when the page moves on, since nobody could then say whether the task had started.
    this.#starting = Promise.resolve(this.#following).then(() => this.attempt(() => request("POST", "/chat", { body })));
    const response = await this.#starting;
    this.#starting = null;
    if (response) this.adopt(response.headers.get("X-Conversation-Id"));
    this.#set({ state: response ? "running" : before });
    if (response) this.sync(response);
    return Boolean(response);
  }

  /** `how` is `steer` or `queue`. */
  async add(how, words) {
    await this.#starting;
    return Boolean(this.id && (await this.post(`/${how}`, { text: words.toWellFormed() })));
  }

  /** Resolves to whether the answer was taken. */
  async answer({ id }, answer, note = "") {
    return Boolean(await this.post("/answer", { id, answer: answer.toWellFormed(), note: note.toWellFormed() }));
  }

  /** Sends `query` in place of that turn. If the server refuses it, the turn comes back. */
  async replace(runId, query) {
    if (!(await this.rewind(runId))) return false;
    await this.#following;
    if (await this.send(query)) return true;
    const { problem } = this;
    await this.forward();
    this.#set({ problem, news: "" });
    return false;
  }

  /** Resolves to whether the model has summed up. */
  async compact(focus) {
    this.#set({ state: "running", progress: null, isCompacting: true });
    const reply = await this.attempt(() => call("POST", conversationPath(this.id, "/compact"), { focus: focus.toWellFormed() }));
    this.#set({ isCompacting: false });
    this.sync();
    return Boolean(reply);
  }

  async stop() {
    this.#set({ isStopping: true });
    await this.#starting;
    if (!this.id || !(await this.post("/cancel"))) this.#set({ isStopping: false });
  }

  async resume(correction = "") {
    this.#set({ state: "running", progress: null });
    return Boolean(await this.post("/resume", { text: correction.toWellFormed() }));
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

  /** Runs the user's own command. Its output shows at once, even while a task's stream is being followed. */
  async run(command) {
    const id = await this.begin();
    await call("POST", conversationPath(id, "/run"), { command });
    this.adopt(id);
    const { asides } = await call("GET", conversationPath(id));
    if (!this.isClosed) this.#drawAsides(asides);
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

  /** Returns true, which is a command's result when it has worked. */
  say(news) {
    this.#set({ news, problem: news ? "" : this.problem });
    return true;
  }

  /** Returns false, which is a command's result when it has not worked. */
  refuse(problem) {
    this.#set({ problem, news: "" });
    return false;
  }

  /** The mode and the model that the next task gets. Null if they cannot be read. */
  async inEffect() {
    const asked = this.query;
    try {
      return await call("GET", withQuery("/status", asked));
    } catch (error) {
      // A server that has restarted knows only the conversations that have a log.
      if (error.status !== 404 || this.id || !asked.conversation_id) return null;
      if (this.unstoredId === asked.conversation_id) this.unstoredId = null;
      return this.inEffect();
    }
  }

  /** Null if they cannot be read. */
  changesOf(runId) {
    return call("GET", conversationPath(this.id, `/runs/${runId}/changes`)).catch(() => null);
  }

  /** Catches up, and then follows the task if there is one. `stream` is one that is open already. */
  sync(stream = null) {
    if (!this.id || this.#starting) return;
    if (this.isClosed) return void stream?.body.cancel();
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
    for (; !this.isClosed; stream = null) {
      try {
        if (stream) await this.#read(stream);
        this.#isStale = false;
        const hasMore = await this.#load().finally(() => this.#loaded());
        if (this.#isLost) this.#set({ problem: "" });
        this.#isLost = false;
        if (!hasMore && !this.#isStale) break;
        const options = { headers: { "Last-Event-ID": this.#lastEventId }, signal: this.#closed.signal };
        if (hasMore) await this.#read(await request("GET", conversationPath(this.id, "/events"), options));
      } catch (error) {
        this.#isLost = !(error instanceof Refused);
        this.#set({ problem: this.#isLost ? "The connection is lost. Trying again…" : error.message });
        if (!this.#isLost) break;
        await pause(RETRY_MS);
      }
    }
  }

  #awaitState() {
    this.loading ??= new Promise((resolve) => (this.#endLoading = resolve));
  }

  #loaded() {
    this.loading = null;
    this.#endLoading();
  }

  /**
   * Resolves to whether the stream has more to show. Only the first call draws the log's events.
   * Later ones come by the stream, so that the reader's scroll, selection and folding stay.
   */
  async #load() {
    const stored = await call("GET", conversationPath(this.id));
    if (this.isClosed) return false;
    const { title, workspace, state, turns, events } = stored;
    [this.workspace, this.#storedEnd] = [workspace, stored.last_event_id];
    const isFirst = this.#lastEventId === null;
    const isBehind = !isFirst && isAfter(this.#storedEnd, this.#lastEventId);
    const hasMore = isBehind || isActive(state);
    if (isFirst) events.forEach((event) => this.#show(event));
    this.#drawAsides(stored.asides);
    if (isFirst && hasMore) this.#refreshChanges();
    // A killed server may have streamed text that its log never got.
    if (isFirst || !hasMore) this.#lastEventId = this.#storedEnd;
    if (!hasMore) this.lastRun?.settle();
    const runIds = events.filter(({ type }) => type === "start").map((start) => start.run_id);
    this.#takenBack = new Set(runIds.filter((id) => !turns.includes(id)));
    this.#set({
      title,
      state: this.#starting || this.isCompacting ? this.state : state,
      isStopping: this.isStopping && isActive(state),
      isElsewhere: stored.is_elsewhere,
      canGoForward: stored.can_go_forward,
    });
    if (stored.damage && !this.problem) this.#set({ problem: stored.damage });
    return hasMore;
  }

  async #read(response) {
    for await (const { id, event } of eventsOf(response)) {
      if (this.isClosed) return;
      this.#lastEventId = id;
      this.#show(event);
      if (event.type === "start") Object.assign(this, { progress: null, check: null, canGoForward: false, title: this.title || event.task.split("\n")[0] });
      if (event.type === "progress" && event.check) this.check = event.check.is_over ? null : event.check;
      else if (event.type === "progress") this.progress = event;
      if (event.context_window) this.lastCall = event;
      if (event.elsewhere || event.type === "approval") this.isElsewhere = Boolean(event.elsewhere);
      if (event.type === "done") this.#refreshChanges();
      // Words that are sent as a result appears are the next task, unless a queued one starts.
      if (event.type === "done" && isAfter(id, this.#storedEnd)) this.#awaitState();
      else this.#loaded();
      // The state that was loaded is newer than the events that the page catches up with.
      this.#set(isAfter(id, this.#storedEnd) ? { state: event.type === "approval" ? "waiting" : "running" } : {});
    }
  }

  #show(event) {
    if (event.type === "start") this.#beginRun(event);
    if (event.type === "message") this.lastAnswer = (this.#lastType === "message" ? this.lastAnswer : "") + event.content;
    if (event.type !== "progress") this.#lastType = event.type;
    this.lastRun?.add(event);
    this.#stepper.add(event);
  }

  /** Each follows its run, so it waits for a run that the stream has yet to bring. */
  #drawAsides(asides) {
    for (const aside of asides.slice(this.#asidesDrawn)) {
      const run = this.#runs.findLast(({ id }) => id === aside.after);
      if (aside.after && !run) return;
      const card = asideCard(aside, this.workspace);
      if (run) run.element.append(card);
      else byId("transcript").insertBefore(card, this.#runs[0]?.element ?? null);
      this.#asidesDrawn += 1;
    }
  }

  #beginRun(start) {
    this.lastRun?.settle();
    this.#tasks.set(start.run_id, start.task);
    this.#runs.push(new RunView({ ...start, task: withoutImages(start.task) }, this.#actionsFor(start)));
    this.lastRun.element.prepend(...picturesOf(start.task));
    byId("transcript").append(this.lastRun.element);
  }

  #actionsFor({ run_id: runId, task }) {
    return {
      workspace: this.workspace,
      reply: (question, choice) => this.#page.choose(question, choice),
      changes: () => this.changesOf(runId),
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

  #set(values) {
    Object.assign(this, values);
    if (this.isClosed) return;
    const last = this.#runs.findLast((run) => !this.#takenBack.has(run.id));
    for (const run of this.#runs) run.place({ isKept: !this.#takenBack.has(run.id), isLast: run === last, isBusy: this.isBusy });
    byId("stepper").classList.toggle("outdated", last !== this.lastRun);
    this.#page.changed();
  }
}

const RESTING = {
  idle: "Enter sends. @ picks a file, and / a command.",
  waiting: "Waiting for your answer.",
  stopped: "This task is unfinished. Go on with it, or send another.",
};

/** The line under the composer. */
export function statusOf({ state, isStopping, news, progress }) {
  if (isStopping) return "Stopping…";
  if (news || state !== "running") return news || RESTING[state];
  const stage = progress?.stage ?? "working";
  return `${stage[0].toUpperCase()}${stage.slice(1)}…`;
}

/** The running check's command, and its last line. */
export function checkOf({ state, check }) {
  return state === "running" && check ? `$ ${check.command}\n${check.last_line}` : "";
}

export function meterOf({ state, progress }) {
  if (state !== "running" || !progress) return "";
  const { tokens_per_second: speed, context_tokens: used, context_window: size, read_share: read } = progress;
  const percent = (share) => `${Math.round(100 * share)}%`;
  const parts = [read < 1 && `${percent(read)} read`, speed && `${speed} tokens/s`, size && `${percent(used / size)} of the context`];
  return parts.filter(Boolean).join(" · ");
}

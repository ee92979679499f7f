const RESTING = {
  idle: "Enter sends. @ picks a file, and / a command.",
  waiting: "Waiting for your answer.",
  stopped: "This task is unfinished. Resume it, or send another.",
};

/** The line under the composer. */
export function statusOf({ state, isStopping, isCompacting, isElsewhere, news, progress }) {
  if (isStopping) return "Stopping…";
  if (isCompacting) return "Summing up the conversation…";
  if (news || state !== "running") return news || RESTING[state];
  if (isElsewhere) return "Another program runs this task. You can steer it from here, and stop it there.";
  const stage = progress?.stage ?? "working";
  return `${stage[0].toUpperCase()}${stage.slice(1)}…`;
}

export const percent = (share) => `${Math.round(100 * share)}%`;

/** The running check's command, and its last line. */
export function checkOf({ state, check }) {
  return state === "running" && check ? `$ ${check.command}\n${check.last_line}` : "";
}

export function meterOf({ state, progress }) {
  if (state !== "running" || !progress) return "";
  const { tokens_per_second: speed, read_share: read } = progress;
  return [read < 1 && `${percent(read)} read`, speed && `${speed} tokens/s`].filter(Boolean).join(" · ");
}

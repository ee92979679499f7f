/** What an undo, a redo or a rewind did, in words. */
export function describeRestore(moved) {
  const kept = moved.conflicts.join(", ");
  if (moved.is_held_by_task) return `Nothing was changed: another task, or its undo, has changed ${kept} since. Take that back first.`;
  if (moved.is_held) {
    return kept ? `Nothing was changed: your later edits in ${kept} are in the way.` : "The edits are gone already, as after git stash.";
  }
  const facts = [
    moved.removed.length && `Removed: ${moved.removed.join(", ")}.`,
    kept && `Kept your later edits in: ${kept}.`,
    moved.copies && `Copies of the files that changed while commands ran: ${moved.copies}`,
    moved.advice,
  ];
  return facts.filter(Boolean).join(" ");
}

// The names of the window's own commands. One is known even while nothing offers it, so it never goes to the model.

// biome-ignore format: a table
const COMMAND_NAMES = [
  "new", "worktree", "folder", "search", "find", "help", "settings", "usage",
  "model", "read-only", "plan", "ask", "workspace", "full", "image", "add-dir",
  "stop", "continue", "edit", "compact", "btw",
  "rename", "fork", "copy", "archive", "restore",
  "changes", "sent", "jobs", "files", "terminal",
  "commit", "push", "pr", "worktrees", "attempts", "compare",
] as const;

export type CommandName = (typeof COMMAND_NAMES)[number];

export function isCommandName(name: string): name is CommandName {
  return COMMAND_NAMES.includes(name as CommandName);
}

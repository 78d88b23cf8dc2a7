// A question in one line.

import type { Approval } from "@horon/sdk";
import { toolName } from "../conversation/tools/describe.ts";
import { revealHidden } from "../text/hidden.ts";
import { baseName } from "../text/paths.ts";

const ACCESS = {
  sandbox: "Run this command?",
  network: "Run this command with the whole network?",
  full: "Run this command outside the sandbox?",
};
const TYPING = {
  sandbox: "Type this into a job?",
  network: "Type this into a job that has the whole network?",
  full: "Type this into a job outside the sandbox?",
};
const TOOLS = new Map([
  ["brave_search", "Search the web?"],
  ["generate_image", "Have an image made?"],
]);
const CHANGES = { added: "Create", modified: "Change", deleted: "Delete" };

export function questionFor({ subject, tool }: Approval): string {
  switch (subject.type) {
    case "command":
      return (tool === "job" ? TYPING : ACCESS)[subject.access];
    case "questions":
      return `The model has ${subject.questions.length === 1 ? "a question" : `${subject.questions.length} questions`}`;
    case "plan":
      return "Approve this plan?";
    case "form":
      return `The MCP server ${revealHidden(subject.server)} asks`;
    case "link":
      return `The MCP server ${revealHidden(subject.server)} asks you to open a page`;
    case "read":
      return `Read ${revealHidden(baseName(subject.path))}?`;
    case "write":
      return `${CHANGES[subject.diff.change]} ${revealHidden(baseName(subject.diff.path))}?`;
    case "fetch":
      return `Fetch from ${/\/\/([^/]*)/.exec(subject.url)?.[1] ?? "this address"}?`;
    case "host": {
      const others = subject.registries.length > 0 ? " and the other package registries" : "";
      return `Connect to ${revealHidden(subject.host)}:${subject.port}${others}?`;
    }
    default:
      return TOOLS.get(tool) ?? `Use ${toolName(tool)}?`;
  }
}

// Runs a draft that begins with one of the window's own commands. Such a draft never goes to the model.

import { commandNamed } from "../state/actions.ts";
import { isCommandName } from "../state/commands.ts";
import type { Answer, Connection } from "../state/connection.ts";
import { notify, reportFailure } from "../ui/notices.ts";
import { type Command, commandsOf } from "./commands.ts";
import { changeDraft, draftOf, extendDraft } from "./drafts.ts";

const COMMAND = /^\/([\w-]+)(\s[\s\S]*)?$/;
const AS_MESSAGE = "To send it as a message, put a space before the slash.";

/** Whether a draft has words that could answer the model's question. */
export function isMessage(text: string): boolean {
  return /\S/.test(text) && !isCommandName(COMMAND.exec(text)?.[1]?.toLowerCase() ?? "");
}

/**
 * Says whether the draft was a command, even one that could not run. If the person has a command of their own by that
 * name, a space after it means theirs, as choosing that one from the list writes it so.
 */
export function ranCommand(connection: Connection, key: string): boolean {
  const { text } = draftOf(key);
  const [, typed = "", rest = ""] = COMMAND.exec(text) ?? [];
  const name = typed.toLowerCase();
  if (!isCommandName(name)) return false;
  const command = commandNamed(name);
  // `/commit` also stands for `/git:commit`.
  const isOwn = listedCommands(connection).some((own) => `:${own.name}`.endsWith(`:${typed}`));
  if (isOwn && (rest || !command)) return false;
  const argument = rest.trim() || undefined;
  if (!command || command.enabled === false) notify(`/${name} cannot be used just now. ${argument ? AS_MESSAGE : ""}`);
  else if (argument && !command.argument) notify(`/${name} takes nothing after its name. ${AS_MESSAGE}`);
  else {
    changeDraft(key, { text: "" });
    Promise.resolve(command.run(argument)).catch((error: unknown) => {
      extendDraft(key, { text });
      reportFailure(error);
    });
  }
  return true;
}

/** The composer keeps the catalog in the cache while its text begins with a slash. */
function listedCommands({ queries }: Connection): Command[] {
  const answers = queries.getQueriesData<Answer<"agent.catalog">>({ queryKey: ["agent.catalog"], type: "active" });
  return answers.flatMap(([, answer]) => commandsOf(answer?.data, undefined));
}

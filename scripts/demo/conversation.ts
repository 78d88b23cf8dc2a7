// Plays the story at a terminal, and saves the conversation as pictures.

import { join } from "node:path";
import type { Endpoint } from "../../tests/harness/endpoint.ts";
import type { Installation } from "../../tests/harness/installation.ts";
import { READY, Tmux } from "../../tests/harness/tmux.ts";
import { run } from "../run.js";
import { PROMPT, stageStory } from "./story.ts";

/** Saves a dark and a light picture in the folder, and both side by side as `conversation.png`, for the manual. */
export async function photographConversation(horon: Installation, endpoint: Endpoint, folder: string): Promise<void> {
  stageStory(horon, endpoint);
  const terminal = await Tmux.converse(horon, "horon", { columns: 100, rows: 30 });
  await terminal.enter(PROMPT);
  await terminal.has("All three tests pass");
  await terminal.shows(READY);
  const text = await terminal.all();
  if (text.includes(horon.root)) throw new Error(`The picture would show a throwaway folder's path:\n${text}`);
  await terminal.picture("conversation", { whole: true, folder });
  // With a palette the file takes a third of the space.
  const files = ["dark", "light"].map((theme) => join(folder, `conversation-${theme}.png`));
  run([
    "convert",
    ...files,
    "+append",
    "-strip",
    "+dither",
    "-colors",
    "255",
    `png8:${join(folder, "conversation.png")}`,
  ]);
}

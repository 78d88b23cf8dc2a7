// Writing a message at a terminal: keys, pastes, the history, the menus, and the person's own editor.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, say, test } from "../harness/index.ts";
import { serverTable, startServers } from "../harness/mcp.ts";
import { READY, Tmux } from "../harness/tmux.ts";
import { PNG } from "../harness/turns.ts";

const RESOURCE = "everything:demo://resource/dynamic/text";

/** Waits until a turn with this answer has ended. */
const answered = (terminal: Tmux, answer: string) => terminal.shows(new RegExp(`${answer}.*${READY.source}`, "s"));

test("what is typed and pasted is sent as it was, at 40 columns", async ({ horon, endpoint }) => {
  endpoint.script(say("First answer."), say("Second answer."));
  const terminal = await Tmux.converse(horon, "horon", { columns: 40, rows: 20 });
  await terminal.enter("wrong start\x15one\\");
  await terminal.type("two\x1b\r日本e\u0301👍\x7f");
  await terminal.paste("\x1b]0;title\x07");
  await terminal.shows("› one\n  two\n  日本e\u0301\\u{1b}]0;title\\u{7}");
  expect(await terminal.ask("#{cursor_x}")).toBe("26");
  expect(await terminal.ask("#{pane_title}")).not.toBe("title");

  const large = Array.from({ length: 20_000 }, (_, at) => `line ${at} ${"of a long log ".repeat(3)}\n`).join("");
  await terminal.paste(large);
  await terminal.type(" why?");
  await terminal.shows("[Pasted: 20,000 lines] why?");
  await terminal.picture("composer-paste");
  await terminal.press("Enter");
  await answered(terminal, "First answer");
  const client = await horon.client();
  const session = (await client.call("session.list", {})).sessions[0]?.id ?? "";
  const { events } = await client.call("session.history", { session });
  const texts = events.flatMap((event) => (event.type === "user_message" ? [event.text] : []));
  expect(texts[0] === `one\ntwo\n日本e\u0301\x1b]0;title\x07${large} why?`).toBe(true);

  const image = horon.write("my shot.png", Buffer.from(PNG, "base64"));
  await terminal.paste(`'${image}' `);
  await terminal.shows("› [Image: my shot.png]");
  await terminal.enter("is this right?");
  await answered(terminal, "Second answer");
  const { events: later } = await client.call("session.history", { session });
  expect(later.findLast(({ type }) => type === "user_message")).toMatchObject({
    text: `'${image}' is this right?`,
    images: [{ media_type: "image/png" }],
  });
  expect(await terminal.all()).not.toContain("› [Image:");
});

test("words are a prompt unless they look like a slip, and -- settles it", async ({ horon, endpoint }) => {
  endpoint.script(say("Done."));
  const terminal = await Tmux.open(horon);
  await terminal.enter("horon stauts; horon help me now; horon -- stauts 2> errors");
  expect(await answered(terminal, "Done")).toMatch(/Did you mean status\?.*put them in quotes/s);
  expect(endpoint.turns.map((turn) => turn.texts("user"))).toEqual([["stauts"]]);
});

test("the history has the folder's earlier messages, and keeps the draft", async ({ horon, endpoint }) => {
  endpoint.fallback = () => say("Done.");
  for (const text of ["the oldest question", "a newer question"]) await horon.cli(["run", text]);
  const terminal = await Tmux.converse(horon);
  await terminal.type("cleared\x03half a thought");
  await terminal.press("Up", "Up", "Up", "Up");
  await terminal.shows("› the oldest question");
  await terminal.press("Down");
  await terminal.shows("› a newer question");
  await terminal.press("Down", "Down");
  await terminal.shows("› half a thought");

  await terminal.type("\x12question");
  await terminal.shows(/› question\n▸ a newer question\n {2}the oldest question/);
  await terminal.picture("composer-search");
  await terminal.press("C-r", "Enter", "Enter");
  await answered(terminal, "Done");
  expect(endpoint.turns.at(-1)?.texts("user")).toEqual(["the oldest question"]);
  await terminal.press("Up", "Up");
  await terminal.shows("› half a thought");
  expect(await terminal.all()).not.toMatch(/cleared|Earlier messages/);
});

test("menus complete files, commands and resources, and a paste names none", async ({ horon, endpoint }) => {
  await startServers(horon, serverTable(horon, "everything"));
  horon.write("src/my parser.rs", "");
  horon.write(".claude/commands/mod.md", "---\ndescription: Moderates\nargument-hint: <who>\n---\nModerate $ARGUMENTS");
  endpoint.fallback = () => say(`Answer ${endpoint.turns.length}.`);
  const terminal = await Tmux.converse(horon);
  const received = async (turn: number) => {
    await answered(terminal, `Answer ${turn}`);
    return endpoint.turns.at(-1)?.texts("user").at(-1)?.trim();
  };

  await terminal.enter("/mod");
  expect(await received(1)).toBe("Moderate");
  await terminal.paste("/mod them");
  await terminal.press("Enter");
  expect(await received(2)).toBe("/mod them");

  await terminal.type("/");
  await terminal.shows(/▸ \/.*↓ \d+ more/s);
  await terminal.picture("composer-commands");
  await terminal.type("erates");
  await terminal.shows(/▸ \/mod +Moderates/);
  await terminal.press("Enter");
  await terminal.shows("› /mod <who>");

  await terminal.type("\x15Compare @pars\t");
  await terminal.shows('› Compare @"src/my parser.rs"');
  await terminal.type("@everything:demo://resource/dynamic/te");
  await terminal.shows(/▸ .*dynamic\/text\/\{resourceId\}/);
  await terminal.enter("\r7\x05with \\");
  await terminal.paste(`@${RESOURCE}/8`);
  await terminal.press("Enter");
  const expanded = await received(3);
  expect(expanded).toContain(`Compare @"src/my parser.rs" @${RESOURCE}/7 with \n@${RESOURCE}/8\n\n<resource`);
  expect(expanded?.match(/Resource \d/g)).toEqual(["Resource 7"]);
  expect(await terminal.all()).not.toContain("▸");
});

test("the person's editor gets a private file, and a failure loses nothing", async ({ horon, endpoint }) => {
  const script = [
    `ls -ld "$(dirname "$1")" > "${join(horon.project, "mode")}"`,
    'if grep -q edited "$1"; then echo saved before the crash > "$1"; exit 3; fi',
    'echo edited >> "$1"; pwd > folder',
  ];
  const EDITOR = `sh ${horon.write(join(horon.root, "editor"), script.join("\n"))}`;
  endpoint.script(say("Done."));
  const terminal = await Tmux.converse(horon, "horon", { env: { EDITOR, VISUAL: "", TMPDIR: horon.root } });
  await terminal.type("draft\x07");
  await terminal.shows("› draft\n  edited");
  expect(horon.read("mode")).toMatch(/^drwx------/);
  expect(horon.read("folder").trim()).toBe(horon.project);

  await terminal.press("C-x", "C-e");
  const screen = await terminal.shows(/ended with\s+exit\s+status:\s+3.*text\.md.*› draft\n {2}edited/s);
  const kept = /saved\s+is\s+in\s+(\S+)/.exec(screen)?.[1] ?? "";
  expect(readFileSync(kept, "utf8")).toBe("saved before the crash\n");
  await terminal.press("Enter");
  await answered(terminal, "Done");
  expect(endpoint.turns[0]?.texts("user")).toEqual(["draft\nedited"]);
});

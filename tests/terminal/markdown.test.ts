// A reply's Markdown at a terminal, while it streams and once it is in the scrollback.

import { expect, Gate, say, test } from "../harness/index.ts";
import { READY, Tmux } from "../harness/tmux.ts";

const ADDRESS = "https://example.com/docs/parsing/numbers?page=2#limits";
const LONG_LINE = `const note: string = "wider than the terminal, and copied as one line"; // whole`;
const STEPS = Array.from({ length: 30 }, (_, step) => `step(${step});`).join("\n");

test("a reply flows into the scrollback as it streams, and code and addresses are copied whole", async ({
  horon,
  endpoint,
}) => {
  const [inWord, inCode] = [new Gate(), new Gate()];
  endpoint.script(
    say(
      "## The fix\n\nIt reads **each num",
      inWord.wait,
      `ber once**, as [the manual](${ADDRESS}) says.\n\n1. Change \`parse\`, which wraps under its own number:\n`,
      `\n\`\`\`ts\n${LONG_LINE}\n${STEPS}\nlast(`,
      inCode.wait,
      ");\n```\n\n| File | Lines |\n| --- | --: |\n| 日本.ts | 3 |\n| b.ts | 120 |\n\n> Nothing \u001b[2J is cleared.",
    ),
  );
  const terminal = await Tmux.converse(horon, "horon", { columns: 40, rows: 16, env: { NO_COLOR: "" } });
  await terminal.enter("fix it");
  expect(await terminal.shows("each num")).toContain("The fix\n\nIt reads each num\n");
  inWord.open();

  expect(await terminal.shows("last(")).not.toContain("step(0)");
  expect(await terminal.all()).toContain(`\n\`\`\`ts\n${LONG_LINE}\n${STEPS}\nlast(\n`);
  inCode.open();

  await terminal.shows("is cleared.");
  await terminal.shows(READY);
  const expected = [
    "The fix",
    `It reads each number once, as the manual\n(${ADDRESS})\nsays.`,
    "1. Change `parse`, which wraps under its\n   own number:",
    `\`\`\`ts\n${LONG_LINE}\n${STEPS}\nlast();\n\`\`\``,
    "File     Lines\n───────  ─────\n日本.ts      3\nb.ts       120",
    "│ Nothing \\u{1b}[2J is cleared.",
  ];
  const all = await terminal.all();
  expect(all).toContain(expected.join("\n\n"));
  expect(all.split("It reads")).toHaveLength(2);
  expect((await terminal.styled()).replaceAll("\u001b", "")).toMatch(/\[35m(\[49m)?const.*\[32m"wider/);
});

// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the config names variables so

import { expect, test } from "vitest";
import { formOfPasted } from "./pasted.ts";
import { definitionOf, EMPTY, type Typed, typedOf } from "./servers.ts";

const read = (typed: Partial<Typed>) => definitionOf({ ...EMPTY, name: "a", target: "x", ...typed });

test.for([
  [` "C:\\Program Files\\x.exe"  --say="it's" '' `, ["C:\\Program Files\\x.exe", "--say=it's", ""]],
  ["$ npx -y server \\   --dir My\\ Notes", ["npx", "-y", "server", "--dir", "My Notes"]],
  ['x --json "{\\"a\\": 1}" “b c”', ["x", "--json", '{"a": 1}', "b c"]],
  [`x $HOME/a "$KEY" '$KEY' \${B} pa$WORD '|'`, ["x", "${HOME}/a", "${KEY}", "$KEY", "${B}", "pa$WORD", "|"]],
  ["x \\\\host\\share C:\\a\\", ["x", "\\\\host\\share", "C:\\a\\"]],
] as const)("the command %s is split as it was meant", ([target, [command, ...args]]) => {
  expect(read({ target, tokenVariable: "LEFT_OVER" })).toEqual({ command, args, env: {} });
});

test("variables are read as a shell or a .env file has them, also in front of the command", () => {
  const lines = [
    'A="a b"',
    "export B='c d' # why",
    "C = b=c\r",
    "",
    "# off",
    "D=two words",
    "E=$OTHER",
    "F=",
    "G=it's",
  ];
  expect(read({ target: 'env H="h i" x J=1', variables: lines.join("\n") })).toEqual({
    command: "x",
    args: ["J=1"],
    env: { A: "a b", B: "c d", C: "b=c", D: "two words", E: "${OTHER}", F: "", G: "it's", H: "h i" },
  });
});

test("an address takes headers and a token's variable", () => {
  const headers = ["X-A: b:c", '-H "X-B: Bearer $KEY" \\', '"X-C": "d e",', 'X-D: "f"'].join("\n");
  expect(read({ kind: "address", target: "http://h/it's ", headers, tokenVariable: "$T", variables: "A=1" })).toEqual({
    url: "http://h/it's",
    headers: { "X-A": "b:c", "X-B": "Bearer ${KEY}", "X-C": "d e", "X-D": "f" },
    bearer_token_env: "T",
  });
});

test("what cannot be read is named", () => {
  expect(() => read({ target: 'x "y' })).toThrow("not closed");
  expect(() => read({ variables: "A=1\nB" })).toThrow("Line 2");
  expect(() => read({ target: "cd a && x" })).toThrow("“&&”");
  expect(() => read({ target: "claude mcp add a -- x" })).toThrow("another program");
  expect(() => read({ target: "A=1" })).toThrow("no program");
  expect(() => read({ target: "https://h/mcp" })).toThrow("An address");
});

const PROGRAM = { name: "db", kind: "program", target: "npx -y server -e 'a b'", variables: "KEY=${K}" };
const ADDRESS = { name: "db", kind: "address", target: "https://h/mcp", headers: "X-A: b c" };
const MEMBER = '"db": {"command": "npx", "args": ["-y", "server", "-e", "a b"], "env": {"KEY": "${K}"}}';

test.for([
  ['claude mcp add --scope user db -e KEY=$K \\\n  -- npx -y server -e "a b"', PROGRAM],
  ['$ gemini mcp add --env=KEY=$K db npx -y server -e "a b"', PROGRAM],
  [`{"mcpServers": {${MEMBER}}}`, PROGRAM],
  [`${MEMBER},`, PROGRAM],
  ['claude mcp add --transport http db https://h/mcp --header "X-A: b c"', ADDRESS],
  ['{"servers": {"db": {"type": "http", "url": "https://h/mcp", "headers": {"X-A": "b c"}}}}', ADDRESS],
  ["codex mcp add db --url https://h/mcp --bearer-token-env-var T", { target: "https://h/mcp", tokenVariable: "T" }],
] as const)("pasting %s fills the form", ([text, form]) => {
  expect(formOfPasted(text)).toMatchObject(form);
});

test("other text is pasted as it is", () => {
  for (const text of ["npx -y server", "", '{"a": 1}', "claude mcp add db", 'claude mcp add db -- x "']) {
    expect(formOfPasted(text)).toBeUndefined();
  }
});

test("a definition comes back from its form as it was", () => {
  const args = ["a b", "it's", '"', "", "$KEY", "${KEY}", "C:\\a b\\", "a\\$b", "&&", "••••••"];
  const saved = { command: "/my tools/x", args, env: { A: "a b", B: "#'", C: "", D: "$X" } };
  expect(definitionOf(typedOf("a", saved))).toEqual(saved);
  const odd = { command: "x", args: ["two\nlines"], env: { A: "two\nlines" } };
  expect(definitionOf(typedOf("a", odd), odd)).toEqual(odd);
});

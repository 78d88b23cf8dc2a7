import { expect, test } from "vitest";
import { editsFor, type Typed } from "./servers.ts";

const table = (typed: Partial<Typed>) =>
  Object.fromEntries(
    editsFor({ name: " a ", kind: "program", target: "x", pairs: "", tokenVariable: "", ...typed }).map(
      ({ key, value }) => [key.join("."), value],
    ),
  );

test("a command line is split as it was meant", () => {
  expect(table({ target: ` "C:\\Program Files\\x.exe"  --say="it's" '' `, pairs: "A = b=c\r\n\r\n" })).toEqual({
    "mcp.a.command": "C:\\Program Files\\x.exe",
    "mcp.a.args": ["--say=it's", ""],
    "mcp.a.env": { A: "b=c" },
  });
  expect(table({ tokenVariable: "LEFT_OVER" })).toEqual({ "mcp.a.command": "x" });
});

test("an address takes headers and a token's variable", () => {
  expect(table({ kind: "address", target: "http://h/it's ", pairs: "X-A: b:c", tokenVariable: "T" })).toEqual({
    "mcp.a.url": "http://h/it's",
    "mcp.a.headers": { "X-A": "b:c" },
    "mcp.a.bearer_token_env": "T",
  });
});

test("what cannot be read is named", () => {
  expect(() => table({ target: 'x "y' })).toThrow("not closed");
  expect(() => table({ pairs: "A=1\nB" })).toThrow("Line 2");
});

// biome-ignore-all lint/style/noRestrictedImports: it tests the way to the shell
import { expect, test, vi } from "vitest";
import { command } from "./command.ts";
import { transportTo } from "./transport.ts";

vi.mock("@tauri-apps/api/core", () => ({ Channel: class {} }));
vi.mock("./command.ts", () => ({ command: vi.fn() }));

test("lines that wait for the shell go together, in order and before the end", async () => {
  const forwarded: unknown[] = [];
  let answer = () => {};
  vi.mocked(command).mockResolvedValueOnce(1);
  vi.mocked(command).mockImplementation((_name, parameters) => {
    forwarded.push(parameters?.line);
    return forwarded.length > 1 ? Promise.resolve() : new Promise<void>((resolve) => (answer = resolve));
  });
  const connection = await transportTo(null).open({ line() {}, closed() {} }, { launch: false });
  connection.send("a");
  await expect.poll(() => forwarded).toEqual(["a"]);
  for (const line of ["b", "c"]) connection.send(line);
  connection.close();
  answer();
  await expect.poll(() => forwarded).toEqual(["a", "b\nc", null]);
});

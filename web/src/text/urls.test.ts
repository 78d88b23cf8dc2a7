import { expect, onTestFinished, test, vi } from "vitest";
import { newForm, validate } from "../setup/form.ts";
import { hostOf, isLoopback } from "./urls.ts";

test("only a loopback address is called this computer", () => {
  expect(["localhost", "127.0.0.1:8080", "[::1]:1"].filter(isLoopback)).toHaveLength(3);
  expect(["localhost.example.com", "127.0.0.1.example.com", "192.168.0.2"].filter(isLoopback)).toEqual([]);
});

test("addresses are read in a browser that has only the URL constructor", () => {
  const missing = { value: undefined };
  vi.stubGlobal("URL", Object.defineProperties(class extends URL {}, { canParse: missing, parse: missing }));
  onTestFinished(() => void vi.unstubAllGlobals());
  expect(["https://example.com:8443/v1", "not yet"].map(hostOf)).toEqual(["example.com:8443", "not yet"]);
  const faultyFields = (url: string) => Object.keys(validate({ ...newForm(undefined, []), url }, true));
  expect(["https://example.com/v1", "https://[x"].map(faultyFields)).toEqual([[], ["url"]]);
});

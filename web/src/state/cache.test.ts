import { type Client, type Event, HoronError } from "@horon/sdk";
import { QueryObserver } from "@tanstack/react-query";
import { expect, onTestFinished, test, vi } from "vitest";
import { createQueries, invalidate, invalidateAfterEvents, invalidatePaths } from "./cache.ts";

/** A cache over a client whose calls the test answers. */
function setUp() {
  const calls: { params: unknown; resolve: (result: unknown) => void; reject: (error: unknown) => void }[] = [];
  const client = {
    state: { status: "connected" },
    call: (_method: string, params: unknown) =>
      new Promise((resolve, reject) => calls.push({ params, resolve, reject })),
  };
  const queries = createQueries(client as unknown as Client);
  const show = (...queryKey: unknown[]) => {
    const observer = new QueryObserver(queries, { queryKey });
    return { answer: () => observer.getCurrentResult().data, hide: observer.subscribe(() => {}) };
  };
  return { calls, client, queries, show };
}

test("a change during the first fetch is not lost", async () => {
  const { calls, queries, show } = setUp();
  const { answer } = show("git.status", { cwd: "/project" });
  invalidate(queries, ["git.status"]);
  calls[0]?.resolve("before");
  await expect.poll(() => calls.length).toBe(2);
  calls[1]?.resolve("after");
  await expect.poll(answer).toEqual({ data: "after" });
});

test("a refusal replaces the result, and stays while it is asked again", async () => {
  const { calls, queries, show } = setUp();
  const { answer } = show("git.status", { cwd: "/project" });
  calls[0]?.resolve("clean");
  await expect.poll(answer).toEqual({ data: "clean" });
  const error = new HoronError("not_found", "The folder is gone.");
  invalidate(queries, ["git.status"]);
  calls[1]?.reject(error);
  await expect.poll(answer).toEqual({ error });
  invalidate(queries, ["git.status"]);
  expect([calls.length, answer()]).toEqual([3, { error }]);
});

test("a stopped daemon is not called, as that would start it", async () => {
  const { calls, client, queries, show } = setUp();
  client.state.status = "stopped";
  const { answer } = show("job.list", { session: "a" });
  invalidate(queries, "all");
  expect(calls).toEqual([]);
  client.state.status = "connected";
  invalidate(queries, "all");
  calls[0]?.resolve("none");
  await expect.poll(answer).toEqual({ data: "none" });
});

test("a change to one session spares the answers about another", () => {
  const { calls, queries, show } = setUp();
  for (const session of ["a", "b"]) show("session.losses", { session });
  invalidate(queries, ["session.losses"], "b");
  expect(calls.slice(2).map(({ params }) => params)).toEqual([{ session: "b" }]);
});

test("an answer that nothing shows is dropped", async () => {
  const { calls, queries, show } = setUp();
  const { answer, hide } = show("egress.get", { id: 1 });
  calls[0]?.resolve("a large body");
  await expect.poll(answer).toBeDefined();
  hide();
  await expect.poll(() => queries.getQueryCache().getAll()).toEqual([]);
});

const finished = (name: string, view: object | null) => ({ type: "tool_finished", name, view }) as Event;
const edited = (path: string) => finished("edit", { type: "edit", diff: { path } });
const listing = (...paths: string[]) => ({ files: paths.map((path) => ({ path })), unlisted: 0 });

test.for([
  ["generate_image", { type: "image" }, true],
  ["read", { type: "image" }, false],
  ["write", { type: "edit", diff: { path: "/a" } }, true],
  ["apply_patch", { type: "patch", diffs: [{ path: "/a" }] }, true],
  ["write", null, false],
  ["bash", { type: "command" }, false],
] as const)("whether %s with the view %j makes git's answers stale is %s", async ([name, view, stale]) => {
  const { calls, queries, show } = setUp();
  const { answer } = show("git.diff", { cwd: "/" });
  calls[0]?.resolve("clean");
  await expect.poll(answer).toBeDefined();
  invalidateAfterEvents(queries, [finished(name, view)]);
  expect(calls.length).toBe(stale ? 2 : 1);
});

test("a run of edits has one request under way and one to come, each about the edited paths alone", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const { calls, queries, show } = setUp();
  const { answer } = show("git.changes", { cwd: "/p" });
  const answerWith = async (index: number, result: unknown) => {
    calls[index]?.resolve(result);
    await vi.runAllTimersAsync();
  };
  await answerWith(0, listing("/p/a", "/p/c"));
  for (const path of ["/p/a", "/p/d", "/p/b", "/p/d"]) {
    invalidateAfterEvents(queries, [edited(path)]);
    await vi.runAllTimersAsync();
  }
  expect(calls.slice(1).map(({ params }) => params)).toEqual([{ cwd: "/p", paths: ["/p/a"] }]);
  await answerWith(1, { patches: [] });
  expect([answer(), calls[2]?.params]).toEqual([{ data: listing("/p/c") }, { cwd: "/p", paths: ["/p/d", "/p/b"] }]);
  await answerWith(2, { patches: [{ file: { path: "/p/b" } }] });
  expect([answer(), calls.length]).toEqual([{ data: listing("/p/b", "/p/c") }, 3]);
});

test.for([
  ["an ignore file", edited("/p/.gitignore")],
  ["a command", { type: "files_changed", paths: ["/p/b"] } as Event],
  ["git's own state", { type: "files_restored", paths: ["/p/.git"] } as Event],
] as const)("after a change by way of %s all is read again, whatever edits follow", async ([, event]) => {
  const { calls, queries, show } = setUp();
  show("git.changes", { cwd: "/p" });
  invalidateAfterEvents(queries, [event]);
  invalidateAfterEvents(queries, [edited("/p/a")]);
  calls[0]?.resolve(listing());
  await expect.poll(() => calls[1]?.params).toEqual({ cwd: "/p" });
});

test.for([
  ["/p/a", "/p/a/b", { cwd: "/p" }],
  ["/p/a/b", "/p/a", { cwd: "/p" }],
  ["/p/a", "/p/ab", { cwd: "/p", paths: ["/p/ab"] }],
] as const)("with %s listed, staging %s asks about %j", async ([listed, staged, params]) => {
  const { calls, queries, show } = setUp();
  const { answer } = show("git.changes", { cwd: "/p" });
  calls[0]?.resolve(listing(listed));
  await expect.poll(answer).toBeDefined();
  invalidatePaths(queries, [staged]);
  await expect.poll(() => calls[1]?.params).toEqual(params);
});

test("what reaches the network is not asked again by a reconnect, unless it was cut off", async () => {
  const { calls, queries, show } = setUp();
  const { answer } = show("pr.get", { cwd: "/p" });
  invalidate(queries, "all");
  calls[1]?.resolve("open");
  await expect.poll(answer).toEqual({ data: "open" });
  invalidate(queries, "all");
  invalidateAfterEvents(queries, [edited("/p/a"), { type: "turn_ended" } as Event]);
  expect(calls.length).toBe(2);
});

import { type Client, type Event, HoronError } from "@horon/sdk";
import { QueryObserver } from "@tanstack/react-query";
import { expect, test } from "vitest";
import { createQueries, invalidate, staleAfterEvent } from "./cache.ts";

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

test.for([
  ["generate_image", "image", true],
  ["read", "image", false],
  ["write", "edit", true],
  ["apply_patch", "patch", true],
  ["write", undefined, false],
  ["bash", "command", false],
] as const)("whether %s with the view %s makes git's answers stale is %s", ([name, type, stale]) => {
  const event = { type: "tool_finished", name, view: type ? { type } : null } as Event;
  expect(staleAfterEvent(event).includes("git.diff")).toBe(stale);
});

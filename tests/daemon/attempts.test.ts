// One prompt for several attempts: starting them, comparing them, checking them and keeping one.

import { readdirSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import type { Methods } from "@horon/sdk";
import { playByModel } from "../harness/attempts.ts";
import {
  call,
  describe,
  type Endpoint,
  expect,
  Follower,
  Gate,
  type Installation,
  say,
  test,
} from "../harness/index.ts";
import type { Reply } from "../harness/replies.ts";
import { conflict } from "../harness/results.ts";
import { PNG } from "../harness/turns.ts";
import { until } from "../harness/until.ts";

const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";
const bash = (command: string) => call("bash", { command });
const write = (path: string, content: string) => call("write", { path, content });

/** Starts an attempt for each model of the scripts. */
async function start(
  horon: Installation,
  endpoint: Endpoint,
  scripts: Record<string, Reply[]>,
  more: Partial<Methods["attempts.start"]["params"]> = {},
) {
  playByModel(endpoint, scripts);
  const client = await horon.client();
  const attempts = Object.keys(scripts).map((model) => ({ model }));
  const started = await client.call("attempts.start", { cwd: horon.project, attempts, text: "Fix it", ...more });
  const ids = started.attempts.map(({ session }) => session.id);
  const folders = started.attempts.map(({ folder }) => folder ?? "");
  const [first = "", second = ""] = ids;
  const get = async () => (await client.call("attempts.get", { session: second })).attempts;
  const losses = (session = first) => client.call("attempts.losses", { session });
  const ended = async (session: string) => (await client.call("session.get", { session })).info.last_turn !== null;
  return {
    client,
    first,
    second,
    folders,
    get,
    losses,
    finish: () => Promise.all(ids.map((id) => until("the attempt to end", () => ended(id)))),
    keep: async (session = first) => {
      const { kept, ...rest } = await client.call("attempts.keep", { session });
      if (!kept) throw new Error("Nothing was kept.");
      return { kept, ...rest };
    },
    discard: async () => client.call("attempts.keep", { session: first, discard: (await losses()).digest }),
  };
}

describe("starting", () => {
  test("gives each the prompt, its image and the same files, and the group outlives the daemon", async ({
    horon,
    endpoint,
  }) => {
    horon.configure({ profile: "prices = { big = { input = 1, output = 1 } }" });
    horon.write("a.txt", LINES);
    horon.commitProject();
    horon.write("pending.txt", "mine\n");
    const scripts = {
      big: [write("new.txt", "new\n"), bash("git add -A && git commit -qm Work && rm a.txt"), say("Big is done.")],
      small: [bash("echo more >> pending.txt"), say("Small is done.")],
    };
    const group = await start(horon, endpoint, scripts, { with_changes: true, images: [{ data: PNG }] });
    await group.finish();
    expect(endpoint.turns.every(({ raw }) => raw.includes("Fix it") && raw.includes("image/png"))).toBe(true);
    const fork = await group.client.call("session.fork", { session: group.first });
    expect(fork.tags.attempts).toBeUndefined();

    await horon.killDaemon();
    const { attempts } = await (await horon.client()).call("attempts.get", { session: group.second });
    const [big, small] = attempts;
    expect(attempts.map(({ session }) => session.tags.attempt)).toEqual(["1/2", "2/2"]);
    expect(big).toMatchObject({ model: "big", reply: "Big is done.", check: null, problem: null });
    expect(big?.files).toMatchObject([
      { path: join(big?.folder ?? "", "a.txt"), change: "deleted", removed: 9 },
      { change: "added", added: 1 },
    ]);
    expect(small?.files).toMatchObject([{ change: "modified", patch: expect.stringContaining(" mine\n+more") }]);
    expect(big?.usage.cost_usd).toBeGreaterThan(0);
    expect(small?.usage.cost_usd).toBeNull();
    expect(horon.git("status", "--porcelain")).toBe("?? pending.txt\n");
  });

  test("leaves nothing behind if any attempt cannot start", async ({ horon, endpoint }) => {
    const client = await horon.client();
    const good = { cwd: horon.project, attempts: [{}, {}], text: "Fix it" };
    await expect(client.call("attempts.start", good)).rejects.toThrow("not in a git repository");
    horon.commitProject();
    const refusals: [object, string][] = [
      [{ attempts: [{}] }, "2 to 6"],
      [{ attempts: Array(7).fill({}) }, "2 to 6"],
      [{ text: " " }, "empty"],
      [{ images: [{ data: "AAAA" }] }, "must be a PNG"],
      [{ attempts: [{}, { profile: "absent" }] }, "Attempt 2"],
      [{ options: { max_steps: 0 } }, "max_steps"],
    ];
    for (const [bad, why] of refusals)
      await expect(client.call("attempts.start", { ...good, ...bad })).rejects.toThrow(why);
    expect((await client.call("session.list", {})).sessions).toEqual([]);
    expect(horon.git("branch")).toBe("* main\n");
    expect(readdirSync(join(horon.user, ".local/share/horon/worktrees"))).toEqual([]);
    expect(endpoint.turns).toEqual([]);
  });
});

describe("checks", () => {
  test("are the tests as each attempt last ran them, and say when it has edited since", async ({ horon, endpoint }) => {
    horon.write("test.sh", 'date +%N > ran.log; test -f fixed || { echo "1 failed"; exit 1; }\n');
    horon.commitProject();
    const done = say("Done.");
    const group = await start(horon, endpoint, {
      passes: [bash("sh test.sh"), write("fixed", ""), bash("sh test.sh"), bash("ls"), done],
      piped: [bash("sh test.sh | tail -5"), done],
      edits: [write("fixed", ""), bash("sh test.sh"), bash("rm fixed"), done],
      hidden: [write("fixed", ""), bash("sh test.sh; true"), done],
      none: [bash("cat test.sh"), bash("sh -n /dev/null vitest"), done],
    });
    await group.finish();
    expect((await group.get()).map(({ check }) => check && [check.result, check.stale])).toEqual([
      ["passed", false],
      ["failed", false],
      ["passed", true],
      ["unclear", false],
      null,
    ]);
    horon.write(join(group.folders[1] ?? "", "by-hand"), "");
    expect((await group.get())[1]?.check).toMatchObject({ command: "sh test.sh | tail -5", stale: true });
  });

  test("count a worker's tests, and those that ended in the background", async ({ horon, endpoint }) => {
    horon.write("test.sh", 'echo "1 failed"; exit 1\n');
    horon.commitProject();
    const group = await start(horon, endpoint, {
      leads: [call("spawn_worker", { task: "Run the tests" }), bash("sh test.sh"), say("They fail."), say("Done.")],
      waits: [
        call("bash", { command: "until test -f go; do sleep 0.1; done; sh test.sh", background: true }),
        say("On."),
        say("Seen."),
      ],
    });
    await group.finish();
    horon.write(join(group.folders[1] ?? "", "go"), "");
    await until("the job to end", async () => (await group.get())[1]?.check);
    expect((await group.get()).map(({ check }) => check?.result)).toEqual(["failed", "failed"]);
  });

  test("can be run in the sandbox without the provider's key, and stopped", async ({ horon, endpoint }) => {
    horon.write("package.json", '{"scripts": {"test": "true"}}');
    horon.commitProject();
    const { client, first, second, get, finish, folders } = await start(horon, endpoint, {
      big: [write("fixed", ""), say("Done.")],
      small: [say("No.")],
    });
    await finish();
    expect((await client.call("attempts.get", { session: first })).test_command).toBe("npm test");
    const command = `echo "key=$SCRIPTED_KEY."; touch made ${horon.project}/escaped; test -f fixed`;
    const check = (session: string, command: string) => client.call("attempts.check", { session, command });
    expect(await check(first, command)).toMatchObject({ result: "passed", output: expect.stringContaining("key=.") });
    await check(second, command);
    expect(horon.exists("escaped")).toBe(false);
    horon.write(join(folders[1] ?? "", "fixed"), "");
    expect((await get()).map(({ check }) => check)).toMatchObject([
      { result: "passed", stale: false },
      { result: "failed", stale: true },
    ]);

    const endless = check(first, "sleep 600");
    const job = await until("the check's job", async () => (await get())[0]?.check?.job);
    await client.call("job.stop", { session: first, job });
    expect((await endless).result).toBe("unclear");
    await expect(check(first, " ")).rejects.toMatchObject({ code: "invalid_params" });
    await expect(check(first, "x".repeat(5000))).rejects.toMatchObject({ code: "too_large" });
  });
});

describe("keeping", () => {
  test("brings in committed and uncommitted work beside the person's, undoably, and clears away only what it listed", async ({
    horon,
    endpoint,
  }) => {
    horon.write("a.txt", LINES);
    horon.write("old.txt", "old\n");
    horon.write(".gitignore", "*.local\n");
    horon.commitProject();
    horon.write("a.txt", LINES.replace("1", "one"));
    const work =
      "sed -i s/one/ONE/ a.txt && git commit -qam Work && rm old.txt && printf '\\0\\1' > b.bin && touch x.local";
    const scripts = { big: [bash(work), say("Done.")], small: [write("rival.txt", "rival"), say("Done.")] };
    const group = await start(horon, endpoint, scripts, { with_changes: true });
    await group.finish();
    horon.write("a.txt", LINES.replace("1", "one").replace("9", "nine"));
    horon.write("staged.txt", "mine");
    horon.git("add", "staged.txt");

    const mine = horon.git("status", "--porcelain") + horon.read("a.txt");
    const first = await group.keep();
    await expect(group.keep()).rejects.toMatchObject(conflict("kept already"));
    await group.client.call("session.undo", first.kept);
    expect(horon.git("status", "--porcelain") + horon.read("a.txt")).toBe(mine);
    expect((await group.get())[0]?.kept).toBeNull();

    const { kept, files, warnings } = await group.keep();
    expect([files, warnings]).toEqual([["a.txt", "b.bin", "old.txt"], []]);
    expect(horon.read("a.txt")).toBe(LINES.replace("1", "ONE").replace("9", "nine"));
    expect(await group.get()).toMatchObject([
      { kept, session: { archived: true } },
      { kept: null, files: [{ change: "added" }], session: { archived: true } },
    ]);

    const shown = await group.losses(kept.session);
    expect(shown.removed.map(({ losses }) => losses.flatMap(({ items }) => items))).toEqual([
      [expect.stringContaining("Work"), "x.local"],
      ["a.txt", "rival.txt"],
    ]);
    const discard = () => group.client.call("attempts.keep", { session: kept.session, discard: shown.digest });
    for (const folder of group.folders) {
      const late = horon.write(join(folder, "late.txt"), "late");
      await expect(discard()).rejects.toMatchObject(conflict("changed after"));
      rmSync(late);
    }
    expect((await discard()).warnings).toEqual([]);
    expect(horon.git("status", "--porcelain")).toBe(" M a.txt\n D old.txt\nA  staged.txt\n?? b.bin\n");
    expect(horon.git("branch")).toBe("* main\n");
    expect(group.folders.filter((folder) => horon.exists(folder))).toEqual([]);
    expect((await group.get()).map(({ folder, problem }) => folder ?? problem)).toEqual([null, null]);
    await expect(group.keep(group.second)).rejects.toMatchObject({ code: "not_found" });
  });

  test("has the conversation go on in the project, also after a restart", async ({ horon, endpoint }) => {
    horon.commitProject();
    const big = [write("a.txt", "one\n"), say("I wrote one."), write("a.txt", "two\n"), say("Now two.")];
    const group = await start(horon, endpoint, { big, small: [say("No.")] });
    await group.finish();
    const { session } = (await group.keep()).kept;
    await horon.killDaemon();
    await horon.cli(["run", "--session", session, "Make it two"]);
    expect([horon.read("a.txt"), horon.read(join(group.folders[0] ?? "", "a.txt"))]).toEqual(["two\n", "one\n"]);
    const [system, ...rest] = endpoint.turns.at(-1)?.body.messages.map((it) => JSON.stringify(it)) ?? [];
    expect(system).toContain(horon.project);
    expect(system).not.toContain("horon/worktrees");
    expect(rest.join()).toMatch(/Fix it.*I wrote one.*kept your work.*Make it two/);
    const { sessions } = await (await horon.client()).call("session.list", {});
    expect(sessions).toMatchObject([{ id: session, cwd: horon.project, worktree: null }]);
  });

  test("gives files that have a filter as git would check them out", async ({ horon, endpoint }) => {
    horon.write(".gitattributes", "*.big filter=pointer\n");
    horon.write("old.big", "whole old\n");
    horon.git("config", "--global", "filter.pointer.clean", "sed s/whole/stored/");
    horon.git("config", "--global", "filter.pointer.smudge", "false");
    horon.git("config", "--global", "filter.pointer.required", "true");
    utimesSync(join(horon.project, "old.big"), 1, 1);
    horon.commitProject();
    const work = bash("mv old.big moved.big; echo 'whole new' > new.big");
    const group = await start(horon, endpoint, { big: [work, say("Done.")], small: [say("No.")] });
    await group.finish();
    await expect(group.keep()).rejects.toThrow("A git filter failed");
    expect(horon.git("status", "--porcelain")).toBe("");
    horon.git("config", "--global", "filter.pointer.smudge", "sed s/stored/whole/");
    expect((await group.keep()).files).toEqual(["moved.big", "new.big", "old.big"]);
    expect([horon.read("moved.big"), horon.read("new.big")]).toEqual(["whole old\n", "whole new\n"]);
  });

  test("changes nothing while a turn runs or on a conflict, and works once that is resolved", async ({
    horon,
    endpoint,
  }) => {
    horon.write("a.txt", "start\n");
    horon.commitProject();
    const gate = new Gate();
    const work = bash("echo theirs > a.txt; echo theirs > out; git add -A; git commit -qm Work");
    const group = await start(horon, endpoint, { big: [work, say("Done.")], small: [say(gate.wait)] });
    const slow = await Follower.start(group.client, group.second);
    await until("the first to end", async () => (await group.get())[0]?.session.last_turn);
    await expect(group.keep(group.second)).rejects.toMatchObject({ code: "busy" });
    await expect(group.discard()).rejects.toMatchObject({
      code: "busy",
      message: expect.stringContaining("attempt 2"),
    });
    gate.open();
    await slow.next("turn_ended");

    horon.write(".git/info/exclude", "/out\n");
    horon.write("out/build.log", "ignored");
    await expect(group.keep()).rejects.toMatchObject(conflict("out"));
    expect(horon.read("out/build.log")).toBe("ignored");
    rmSync(join(horon.project, "out"), { recursive: true });
    horon.write("a.txt", "ours\n");
    await expect(group.keep()).rejects.toMatchObject(conflict("a.txt"));
    expect(horon.read("a.txt")).toBe("ours\n");
    expect((await group.client.call("session.list", {})).sessions).toHaveLength(2);

    horon.write("main.txt", "main\n");
    horon.git("add", "--all");
    horon.git("commit", "--message=Meanwhile");
    const folder = group.folders[0] ?? "";
    expect(() => horon.git("-C", folder, "merge", "main")).toThrow();
    await expect(group.keep()).rejects.toMatchObject(conflict("in the middle of a merge"));
    horon.write(join(folder, "a.txt"), "both\n");
    horon.git("-C", folder, "commit", "--all", "--no-edit");
    expect((await group.get())[0]?.files.map(({ path }) => path)).toEqual(
      ["a.txt", "out"].map((it) => join(folder, it)),
    );
    await group.keep();
    expect(horon.read("a.txt")).toBe("both\n");
  });

  test("none leaves the project alone, lists a commit that both have, and a lone session is no attempt", async ({
    horon,
    endpoint,
  }) => {
    horon.commitProject();
    const replies = () => [write("a.txt", "a"), say("Done.")];
    const { client, finish, folders, losses, discard } = await start(horon, endpoint, {
      big: replies(),
      small: replies(),
    });
    await finish();
    const [one = "", other = ""] = folders;
    horon.git("-C", one, "commit", "--allow-empty", "--message=Shared");
    horon.git("-C", other, "merge", horon.git("-C", one, "rev-parse", "HEAD").trim());
    const lost = [expect.stringContaining("Shared"), "a.txt"];
    expect((await losses()).removed.map(({ losses }) => losses.flatMap(({ items }) => items))).toEqual([lost, lost]);
    await discard();
    expect(horon.git("status", "--porcelain") + horon.git("branch")).toBe("* main\n");
    expect((await client.call("session.list", {})).sessions).toEqual([]);
    const { id: session } = await horon.session();
    await expect(client.call("attempts.get", { session })).rejects.toMatchObject({ code: "invalid_params" });
  });
});

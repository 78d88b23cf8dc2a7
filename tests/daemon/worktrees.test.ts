// Sessions in git worktrees of their own: making, merging and removing them.

import { randomUUID } from "node:crypto";
import { chmodSync, mkdirSync, readdirSync, readlinkSync, rmSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { call, describe, expect, Follower, Gate, type Installation, say, test } from "../harness/index.ts";
import { conflict } from "../harness/results.ts";

async function branchOff(horon: Installation, from = horon.project) {
  const client = await horon.client();
  const info = await client.call("session.create", { cwd: from, worktree: true });
  const session = info.id;
  return {
    ...info,
    events: await Follower.start(client, session),
    prompt: (text: string) => client.call("session.prompt", { session, id: randomUUID(), text }),
    commit: (name: string, text: string) => {
      horon.write(join(info.cwd, name), text);
      return client.call("git.commit", { cwd: info.cwd, message: `Write ${name}` });
    },
    merge: () => client.call("worktree.merge", { session }),
    remove: (force = false) => client.call("worktree.remove", { session, force }),
  };
}

function commitOnMain(horon: Installation, name: string, text: string) {
  horon.write(name, text);
  horon.git("add", name);
  horon.git("commit", "--message=Meanwhile");
}

describe("a new worktree", () => {
  test("has the commit's files and the ignored settings, and the agent works in it", async ({ horon, endpoint }) => {
    horon.write("api/a.txt", "committed");
    horon.write(".gitignore", ".env*\nnode_modules/\n*.o\n");
    horon.commitProject();
    horon.write("api/a.txt", "pending");
    chmodSync(horon.write(".env", "A=1\n"), 0o600);
    horon.write("config/.env.local", "B=2\n");
    horon.write("node_modules/x/index.js", "");
    horon.write("main.o", Buffer.from([1, 0]));
    symlinkSync(horon.write("../shared.env", "C=3\n"), join(horon.project, ".env.shared"));

    const tree = await branchOff(horon, join(horon.project, "api"));
    const root = dirname(tree.cwd);
    expect(dirname(root)).toBe(join(horon.user, ".local/share/horon/worktrees"));
    expect(tree).toMatchObject({ project: horon.project, worktree: expect.stringMatching(/^horon\//) });
    expect(horon.git("-C", root, "status", "--porcelain", "--ignored=matching")).toBe(
      "!! .env\n!! .env.shared\n!! config/.env.local\n",
    );
    expect(statSync(join(root, ".env")).mode & 0o777).toBe(0o600);
    expect(readlinkSync(join(root, ".env.shared"))).toBe(join(horon.root, "shared.env"));

    endpoint.script(
      call("write", { path: "b.txt", content: "b" }),
      call("bash", { command: "cat a.txt; git status -s" }),
      say("Done."),
    );
    await tree.prompt("go");
    await tree.events.next("turn_ended");
    expect(endpoint.turns[2]?.results[1]).toContain("committed?? b.txt");
    expect(horon.git("status", "--porcelain")).toBe(" M api/a.txt\n");
  });

  test("needs a repository with a commit", async ({ horon }) => {
    await expect(branchOff(horon)).rejects.toThrow("not in a git repository");
    horon.git("init");
    await expect(branchOff(horon)).rejects.toThrow("starts from a commit");
    expect((await (await horon.client()).call("session.list", {})).sessions).toEqual([]);
  });

  test("runs the set-up command once that is trusted, without the provider's key", async ({ horon }) => {
    horon.write(".horon/config.toml", `[worktree]\nsetup = 'echo "key=$SCRIPTED_KEY" > ready'\n`);
    horon.commitProject();
    expect(horon.exists(join((await branchOff(horon)).cwd, "ready"))).toBe(false);
    await trust(horon);
    expect(horon.read(join((await branchOff(horon)).cwd, "ready"))).toBe("key=\n");
  });

  test("survives a set-up that fails, and shows its masked output", async ({ horon }) => {
    horon.write(".horon/config.toml", `[worktree]\nsetup = 'cat .env; exit 7'\n`);
    horon.write(".gitignore", ".env\n");
    horon.write(".env", "API_TOKEN=k3Jx9Qw7Zp2Lm8Vt\n");
    horon.commitProject();
    await trust(horon);
    const { text } = await (await branchOff(horon)).events.next("warning");
    expect(text).toMatch(/set-up.* 7.*API_TOKEN=\[secret:/s);
  });
});

async function trust(horon: Installation) {
  const client = await horon.client();
  const { digest } = await client.call("trust.get", { cwd: horon.project });
  await client.call("trust.set", { cwd: horon.project, digest });
}

describe("merging", () => {
  test("moves the base forward, beside the person's pending changes", async ({ horon }) => {
    horon.commitProject();
    horon.git("switch", "--create", "release");
    const tree = await branchOff(horon);
    const made = await tree.commit("a.txt", "a");
    horon.write("mine.txt", "mine");
    expect(await tree.merge()).toEqual(made);
    expect(await tree.merge()).toEqual({ ...made, unchanged: true });
    expect(horon.read("a.txt")).toBe("a");
    expect(horon.git("status", "--porcelain", "--branch")).toBe("## release\n?? mine.txt\n");
  });

  test("makes a merge commit if the base has moved, also where it is not checked out", async ({ horon }) => {
    horon.write("a.txt", "1\n2\n3\n4\n5\n");
    horon.commitProject();
    const tree = await branchOff(horon);
    await tree.commit("a.txt", "one\n2\n3\n4\n5\n");
    commitOnMain(horon, "a.txt", "1\n2\n3\n4\nfive\n");
    horon.git("switch", "--create", "other");
    const { commit } = await tree.merge();
    expect(horon.git("show", "--no-patch", "--format=%H %P", "main")).toMatch(new RegExp(`^${commit} \\w+ \\w+\n$`));
    expect(horon.git("show", "main:a.txt")).toBe("one\n2\n3\n4\nfive\n");
    expect(horon.read("a.txt")).toBe("1\n2\n3\n4\nfive\n");
  });

  test("changes nothing if anything would be left behind, overwritten or in conflict", async ({ horon }) => {
    horon.commitProject();
    const tree = await branchOff(horon);
    const refused = async (why: string) => {
      const state = () => horon.git("status", "--porcelain") + horon.git("rev-parse", "main");
      const before = state();
      await expect(tree.merge()).rejects.toMatchObject(conflict(why));
      expect(state()).toBe(before);
    };
    horon.write(join(tree.cwd, "a.txt"), "theirs");
    await refused("Commit the changes to a.txt");
    await tree.commit("a.txt", "theirs");
    horon.write("a.txt", "mine");
    await refused("a.txt");
    horon.write(".git/info/exclude", "a.txt\n");
    await refused("a.txt");
    horon.write(".git/info/exclude", "");
    commitOnMain(horon, "a.txt", horon.read("a.txt"));
    await refused("conflict in a.txt");
    horon.git("-C", tree.cwd, "switch", "--create", "astray");
    await refused("no longer on");
    expect(horon.read("a.txt")).toBe("mine");
  });
});

describe("the list", () => {
  test("comes from git, with how each worktree stands and who works in it", async ({ horon }) => {
    horon.write("a.txt", "a\n");
    horon.commitProject();
    horon.git("worktree", "add", "-b", "mine", join(horon.root, "mine-12345678"));
    const client = await horon.client();
    const [used, stranded, gone] = [await branchOff(horon), await branchOff(horon), await branchOff(horon)];
    await used.commit("a.txt", "theirs\n");
    horon.write(join(used.cwd, "b.txt"), "b");
    const fork = await client.call("session.fork", { session: used.id });
    const guest = await client.call("session.create", { cwd: used.cwd });
    await client.call("session.update", { session: guest.id, archived: true });
    for (const session of [fork, guest]) expect(session).toMatchObject({ worktree: used.worktree, cwd: used.cwd });
    await client.call("session.delete", { session: stranded.id });
    await gone.commit("c.txt", "c");
    rmSync(gone.cwd, { recursive: true });
    horon.git("worktree", "prune");
    commitOnMain(horon, "a.txt", "ours\n");

    const { worktrees } = await client.call("worktree.list", { cwd: used.cwd });
    const of = ({ worktree }: { worktree: string | null }) => worktrees.find(({ branch }) => branch === worktree);
    expect(worktrees).toHaveLength(3);
    expect(of(used)).toMatchObject({ folder: used.cwd, base: "main", ahead: 1, behind: 1, uncommitted: 1 });
    expect(of(used)).toMatchObject({ conflicts: ["a.txt"], subject: "Write a.txt", problem: null });
    expect(new Set(of(used)?.sessions.map(({ id }) => id))).toEqual(new Set([used.id, fork.id, guest.id]));
    expect(of(stranded)).toMatchObject({ folder: stranded.cwd, ahead: 0, sessions: [] });
    expect(of(gone)).toMatchObject({ folder: null, ahead: 1, conflicts: [] });
  });

  test("has the forks whose logs name only the worktree's folder", async ({ horon }) => {
    horon.commitProject();
    const tree = await branchOff(horon);
    const fork = await (await horon.client()).call("session.fork", { session: tree.id });
    await horon.killDaemon();
    const log = join(horon.home, "sessions", fork.id, "events.jsonl");
    horon.write(log, horon.read(log).replace(`"worktree":"${tree.worktree}",`, ""));
    expect(horon.read(log)).not.toContain('"worktree"');
    rmSync(join(horon.home, "cache"), { recursive: true, force: true });
    const { worktrees } = await (await horon.client()).call("worktree.list", { cwd: horon.project });
    expect(worktrees[0]?.sessions.find(({ id }) => id === fork.id)?.worktree).toBe(tree.worktree);
  });

  test("names a worktree for merging and removing, as any session in it does", async ({ horon }) => {
    horon.commitProject();
    const client = await horon.client();
    const tree = await branchOff(horon);
    const fork = await client.call("session.fork", { session: tree.id });
    await client.call("session.delete", { session: tree.id });
    await tree.commit("a.txt", "a");
    await client.call("worktree.merge", { session: fork.id });
    await tree.commit("b.txt", "b");

    const name = { cwd: horon.project, branch: tree.worktree };
    for (const bad of [{}, { ...name, session: fork.id }, { ...name, branch: "main" }, { ...name, branch: "--all" }]) {
      await expect(client.call("worktree.remove", { ...bad, force: true })).rejects.toMatchObject({
        code: "invalid_params",
      });
    }
    await client.call("session.delete", { session: fork.id });
    expect((await client.call("worktree.losses", name)).losses).toHaveLength(1);
    await client.call("worktree.merge", name);
    await client.call("worktree.remove", name);
    expect(horon.read("a.txt") + horon.read("b.txt")).toBe("ab");
    expect(await client.call("worktree.list", { cwd: horon.project })).toEqual({ worktrees: [] });

    // What the home keeps about a worktree goes with it, also if git removed it.
    const byHand = await branchOff(horon);
    horon.git("worktree", "remove", byHand.cwd);
    horon.git("branch", "--delete", byHand.worktree ?? "");
    await (await branchOff(horon)).remove();
    expect(readdirSync(join(horon.home, "worktrees"), { recursive: true })).toHaveLength(1);
  });
});

describe("removing", () => {
  test("is refused while it would lose work", async ({ horon }) => {
    horon.write(".gitignore", ".env\n");
    horon.write(".env", "A=1\n");
    horon.commitProject();
    const tree = await branchOff(horon);
    horon.write(join(tree.cwd, "a.txt"), "a");
    await expect(tree.remove()).rejects.toMatchObject(conflict("an untracked file (a.txt)"));
    await tree.commit("a.txt", "a");
    await expect(tree.remove()).rejects.toMatchObject(conflict("a commit that no other branch has"));
    await tree.merge();
    horon.write(join(tree.cwd, ".env"), "A=2\n");
    await expect(tree.remove()).rejects.toMatchObject(conflict("differs from the project's (.env)"));
    horon.write(".env", "A=2\n");
    await tree.remove();
    expect(horon.exists(tree.cwd)).toBe(false);
    expect(horon.git("branch")).toBe("* main\n");
    await expect(tree.remove()).rejects.toMatchObject({ code: "not_found" });
  });

  test("names every kind of loss at once", async ({ horon }) => {
    horon.write(".gitignore", "*.local\nout/\nempty/\n");
    for (const name of ["a.txt", "hidden.txt", "edited.local", "same.local"]) horon.write(name, "old");
    horon.commitProject();
    const tree = await branchOff(horon);
    for (const name of ["one", "two", "three"]) await tree.commit(name, name);
    horon.git("-C", tree.cwd, "update-index", "--assume-unchanged", "hidden.txt");
    const logs = Array.from({ length: 12 }, (_, number) => `run-${number}.log`).sort();
    for (const name of ["a.txt", "hidden.txt", "edited.local", "made.local", "out/data.db", ...logs]) {
      horon.write(join(tree.cwd, name), "new");
    }
    mkdirSync(join(tree.cwd, "empty/inside"), { recursive: true });

    const client = await horon.client();
    const { losses, digest } = await client.call("worktree.losses", { session: tree.id });
    expect(losses.map(({ items }) => items)).toEqual([
      ["three", "two", "one"].map((name) => expect.stringContaining(`Write ${name}`)),
      ["a.txt", "hidden.txt"],
      logs,
      ["edited.local"],
      ["made.local", "out/"],
    ]);
    for (const { summary } of losses) await expect(tree.remove()).rejects.toMatchObject(conflict(summary));

    const late = horon.write(join(tree.cwd, "late.txt"), "late");
    const remove = () => client.call("worktree.remove", { session: tree.id, force: true, shown: digest });
    await expect(remove()).rejects.toMatchObject(conflict("changed after"));
    rmSync(late);
    await remove();
    expect(horon.exists(tree.cwd)).toBe(false);
  });

  test("counts the commits on a detached head, also when the folder was deleted by hand", async ({ horon }) => {
    horon.commitProject();
    const tree = await branchOff(horon);
    horon.git("-C", tree.cwd, "switch", "--detach");
    await tree.commit("a.txt", "a");
    rmSync(tree.cwd, { recursive: true });
    await expect(tree.remove()).rejects.toMatchObject(conflict("Write a.txt"));
  });

  test("ends the work there, of the session and of its fork", async ({ horon, endpoint }) => {
    horon.commitProject();
    const tree = await branchOff(horon);
    const client = await horon.client();
    const fork = await client.call("session.fork", { session: tree.id });
    endpoint.script(call("write", { path: "a.txt", content: "a" }), say("ok"));
    await horon.cli(["run", "--session", tree.id, "write"]);
    await client.call("session.undo", { session: tree.id });
    endpoint.script(call("bash", { command: "sleep 600", background: true }), say("ok"));
    await horon.cli(["run", "--session", fork.id, "serve"]);
    expect((await client.call("worktree.losses", { session: tree.id })).jobs).toEqual(["sleep 600"]);

    await tree.remove();
    expect((await client.call("job.list", { session: fork.id })).jobs.filter((job) => job.running)).toEqual([]);
    const removed = { code: "not_found", message: expect.stringContaining("worktree has been removed") };
    for (const session of [tree.id, fork.id]) {
      await expect(client.call("session.prompt", { session, id: "late", text: "go" })).rejects.toMatchObject(removed);
      await expect(client.call("session.resume", { session })).rejects.toMatchObject(removed);
      await expect(client.call("session.redo", { session, force: true })).rejects.toMatchObject(removed);
    }
    expect(horon.exists(tree.cwd)).toBe(false);
  });

  test("by hand in mid-turn ends the turn before its next write", async ({ horon, endpoint }) => {
    horon.commitProject();
    const tree = await branchOff(horon);
    endpoint.script(() => {
      horon.git("worktree", "remove", "--force", tree.cwd);
      return call("write", { path: "a.txt", content: "a" });
    });
    await tree.prompt("go");
    expect((await tree.events.next("turn_ended")).error?.code).toBe("not_found");
    expect(horon.exists(tree.cwd)).toBe(false);
  });

  test("can be forced, and works when the folder was deleted by hand", async ({ horon }) => {
    horon.commitProject();
    const [forced, deleted] = await Promise.all([branchOff(horon), branchOff(horon)]);
    await forced.commit("a.txt", "a");
    await forced.remove(true);
    rmSync(deleted.cwd, { recursive: true });
    await deleted.remove();
    expect(horon.git("branch")).toBe("* main\n");
    expect(horon.git("worktree", "list").trim().split("\n")).toHaveLength(1);
  });

  test("waits for the turn, and is only for sessions that have a worktree", async ({ horon, endpoint }) => {
    horon.commitProject();
    const [tree, gate] = [await branchOff(horon), new Gate()];
    endpoint.script(say(gate.wait));
    await tree.prompt("go");
    await gate.reached;
    await expect(tree.remove(true)).rejects.toMatchObject({ code: "busy" });
    await expect(tree.merge()).rejects.toMatchObject({ code: "busy" });
    const { client, id: session } = await horon.session();
    await expect(client.call("worktree.remove", { session, force: true })).rejects.toMatchObject({
      code: "invalid_params",
    });
  });
});

test("deleting a session names all that goes with it, and the worktree that stays", async ({ horon, endpoint }) => {
  horon.commitProject();
  const tree = await branchOff(horon);
  const gate = new Gate();
  endpoint.script(call("spawn_worker", { task: "Survey the code" }), say("Surveyed."));
  endpoint.script(call("bash", { command: "sleep 600", background: true }), say(gate.wait));
  await tree.prompt("go");
  await gate.reached;
  await tree.prompt("And then the docs");
  const { code, stderr } = await horon.cli(["sessions", "delete", tree.id]);
  expect(code).toBe(0);
  for (const named of ["undo", "Survey the code", "And then the docs", "is running", "sleep 600", tree.cwd]) {
    expect(stderr).toContain(named);
  }
});

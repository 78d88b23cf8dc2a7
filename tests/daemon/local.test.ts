// A model on this computer: its download, and the life of its server.

import { rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { onTestFinished } from "vitest";
import { Endpoint, expect, installServer, json, say, serveHub, test, until, WEIGHTS } from "../harness/index.ts";
import { hasEnded } from "../harness/processes.ts";

test("from an empty home to an answer, through a download that breaks off", async ({ horon, endpoint }) => {
  rmSync(horon.configFile);
  const [page, starts] = [serveHub(horon, endpoint), installServer(horon, endpoint)];
  const whole = endpoint.pages.get(page) ?? say();
  const set = () => horon.cli(["models", "local", "maker/tiny"]);
  endpoint.fallback = say("Hello");

  endpoint.pages.set(page, { parts: [Buffer.alloc(WEIGHTS.length)] });
  expect(await set()).toMatchObject({ code: 1, stderr: expect.stringContaining("hash") });
  endpoint.pages.set(page, { parts: [WEIGHTS.subarray(0, 1000)] });
  expect(await set()).toMatchObject({ code: 1, stderr: expect.stringContaining("broke off") });
  expect(horon.exists(horon.configFile)).toBe(false);
  endpoint.pages.set(page, whole);
  expect(await set()).toMatchObject({ code: 0, stderr: expect.stringContaining("100%") });
  expect(endpoint.other.at(-1)?.headers.range).toBe("bytes=1000-");

  expect((await horon.cli(["run", "go"])).stdout).toBe("Hello\n");
  const [{ args = [] } = {}, ...more] = starts();
  expect([horon.read(args[1] ?? ""), more]).toEqual([WEIGHTS.toString(), []]);
  expect(statSync(dirname(args[3] ?? "")).mode & 0o777).toBe(0o700);
  expect((await horon.cli(["egress", "list"])).stdout).toMatch(/download[\s\S]*test +llama-server\.localhost/);
});

test("the server ends when idle, starts again on demand, and never outlives the daemon", async ({
  horon,
  endpoint,
}) => {
  const starts = installServer(horon, endpoint);
  horon.write(horon.configFile, `[providers.mine]\nlocal_model = "${horon.write("my model.gguf", WEIGHTS)}"`);
  endpoint.fallback = say("Hello");
  await horon.start(["serve", "--idle-seconds=2"]).printed(/Listening/, "stderr");
  const ends = [async () => {}, () => horon.killDaemon(), () => horon.cli(["stop"])];
  for (const [index, end] of ends.entries()) {
    expect((await horon.cli(["run", "go"])).stdout).toBe("Hello\n");
    await end();
    await until("the server's end", () => hasEnded(starts()[index]?.pid));
  }
  expect(starts()).toHaveLength(3);
});

test("the server gets one slot and a bounded cache, unless the person's variables say otherwise", async ({
  horon,
  endpoint,
}) => {
  const starts = installServer(horon, endpoint);
  horon.write(horon.configFile, `[providers.mine]\nlocal_model = "${horon.write("m.gguf", WEIGHTS)}"`);
  endpoint.fallback = say("Hello");
  const started = async (env: Record<string, string>) => {
    const result = (await horon.cli(["run", "--json", "go"], { env })).stdout.trim().split("\n").at(-1) ?? "";
    expect(JSON.parse(result)).toMatchObject({ text: "Hello", usage: { cost_usd: 0 } });
    const { pid, args = [] } = starts().at(-1) ?? {};
    const variables = horon.read(`/proc/${pid}/environ`).match(/LLAMA_ARG_[^\0]*/g);
    await horon.cli(["stop"]);
    return [args.join(" ").match(/--parallel \S+/)?.[0], variables];
  };
  expect(await started({})).toEqual(["--parallel 1", ["LLAMA_ARG_CACHE_RAM=1024"]]);
  expect(await started({ LLAMA_ARG_CACHE_RAM: "0", LLAMA_ARG_N_PARALLEL: "2" })).toEqual([
    undefined,
    ["LLAMA_ARG_CACHE_RAM=0", "LLAMA_ARG_N_PARALLEL=2"],
  ]);
});

test("the list of files is read page by page, only from the chosen hub, and not for ever", async ({
  horon,
  endpoint,
}) => {
  const elsewhere = await Endpoint.start();
  onTestFinished(() => elsewhere.close());
  serveHub(horon, endpoint);
  installServer(horon, endpoint);
  horon.env.HF_TOKEN = "hub-token-1f3a9c";
  endpoint.fallback = say("Hello");
  const path = "/api/models/maker/tiny/tree/main";
  const lastPage = endpoint.pages.get(path) ?? say();
  const link = `<${endpoint.origin}${path}?cursor=0>; rel="prev", <${elsewhere.origin}${path}?cursor=a%3D,b>; rel="next"`;
  const firstPage = json([{ path: "tiny-Q8_0.gguf" }], 200, { link });
  const listings = () => endpoint.other.filter(({ url }) => url.pathname === path);
  const set = () => horon.cli(["models", "local", "maker/tiny"]);

  endpoint.pages.set(path, firstPage);
  expect(await set()).toMatchObject({ code: 1, stderr: expect.stringContaining("more than 50 pages") });
  expect(listings()).toHaveLength(50);

  endpoint.pages.set(path, (request) => {
    if (request.url.searchParams.get("cursor") !== "a=,b") return firstPage;
    return typeof lastPage === "function" ? lastPage(request) : lastPage;
  });
  expect(await set()).toMatchObject({ code: 0 });
  expect(listings().at(-1)?.headers.authorization).toBe("Bearer hub-token-1f3a9c");
  expect(elsewhere.other).toEqual([]);
});

test("what is missing or broken is named", async ({ horon, endpoint }) => {
  const failure = async (...args: string[]) => {
    const { code, stderr } = await horon.cli(["models", "local", ...args]);
    expect(code).toBe(1);
    return stderr;
  };
  const brew = horon.writeProgram(`${horon.root}/bin/brew`, "");
  horon.env.PATH = dirname(brew);
  expect(await failure()).toContain("brew install llama.cpp");
  serveHub(horon, endpoint);
  installServer(horon, endpoint);
  expect(await failure()).toMatch(/GB of memory, a good choice is \S+GGUF[\s\S]*Nothing was downloaded/);
  expect(endpoint.other).toEqual([]);
  expect(await failure("maker/other")).toContain("404");
  expect(await failure("maker/tiny:Q8_0")).toContain("only: tiny-q4_k_m");
  expect(await failure(horon.write("page.gguf", "<html>"))).toContain("not a GGUF file");
  expect(await failure(horon.write("broken.gguf", WEIGHTS))).toContain("unknown architecture");
});

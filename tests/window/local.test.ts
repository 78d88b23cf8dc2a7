// A model on this computer, from first run and from the settings.

import { rmSync } from "node:fs";
import {
  AppWindow,
  expect,
  Gate,
  installServer,
  say,
  seriousFindings,
  serveHub,
  test,
  WEIGHTS,
} from "../harness/index.ts";
import { button } from "./steps.ts";

async function run(app: AppWindow, model: string): Promise<void> {
  await app.click("input[name=model]");
  await app.keys("Control+a");
  await app.type(null, model);
  await app.keys("Enter");
}

test("first run installs, downloads and answers, and the settings change the model", async ({ horon, endpoint }) => {
  rmSync(horon.home, { recursive: true });
  const [page, starts, gate] = [serveHub(horon, endpoint), installServer(horon, endpoint), new Gate()];
  endpoint.pages.set(page, { parts: [WEIGHTS.subarray(0, 60_000), gate.wait, WEIGHTS.subarray(60_000)] });
  endpoint.fallback = say("Hello from here.");
  const server = `${horon.root}/llama/llama-server`;
  const program = horon.read(server);
  rmSync(server);
  horon.writeProgram(`${horon.root}/llama/brew`, "");
  const app = await AppWindow.open(horon);

  await app.click(button("Run a model on this computer"));
  await app.click(button("Copy the command"));
  await app.find(button("Copied"));
  expect((await horon.spawn("xclip", ["-selection", "clipboard", "-out"]).finished).stdout).toBe(
    "brew install llama.cpp",
  );
  await app.click(button("Check again"));
  await app.find({ text: "was not found yet" });
  expect(await seriousFindings(app)).toEqual([]);
  horon.writeProgram(server, program);
  await app.click(button("Check again"));

  const client = await horon.client();
  const machine = await client.call("local.get", {});
  expect(await app.text("input[name=model]")).toBe(machine.suggested);
  expect(endpoint.other).toEqual([]);
  await run(app, horon.write("broken.gguf", WEIGHTS));
  await app.find({ css: "[role=alert]", text: "unknown architecture" });
  expect(await client.call("config.get", {})).toMatchObject({ profiles: [], default_provider: null });
  await run(app, "maker/tiny");
  await app.find({ text: "60 kB of 160 kB" });
  expect(await seriousFindings(app)).toEqual([]);
  gate.open();
  await app.find({ text: "tiny passed the test" });
  await app.type(null, horon.project);
  await app.keys("Enter");
  await app.type("textarea", "Hello");
  await app.keys("Enter");
  await app.find({ css: ".transcript", text: "Hello from here." });
  const profile = { name: "local", local_model: "maker/tiny", context_window: machine.context_window };

  await app.keys("Control+,");
  await app.click({ css: "[role=tab]", text: "Providers" });
  await app.find({ text: "maker/tiny · runs on this computer" });
  await app.click(button("Edit local"));
  await run(app, `${horon.project}/broken.gguf`);
  await app.find({ css: "[role=alert]", text: "unknown architecture" });
  expect(await client.call("config.get", {})).toMatchObject({ profiles: [profile], default_provider: "local" });
  const file = horon.write("my model.gguf", WEIGHTS);
  await run(app, `"${file}"`);
  await app.find({ css: ".settings-passed", text: "Works" });
  expect((await client.call("config.get", {})).profiles).toMatchObject([{ ...profile, local_model: file }]);
  expect(starts().at(-1)?.args).toContain(file);
});

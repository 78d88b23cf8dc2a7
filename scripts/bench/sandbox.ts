// What the sandbox adds to a command, and its proxy to a download.

import { once } from "node:events";
import { call, type Endpoint, type Installation, say } from "../../tests/harness/parts.ts";
import { daemonPids, runTool } from "./daemon.ts";
import { median, megabytes, print, withPeak } from "./measure.ts";

const TURNS = 15;
const CALLS = 10;
/** It lies in a folder that restore points pass over. */
const DOWNLOAD = "target/file";
/** What a developer's home usually holds of the folders that the sandbox lends. */
const CACHES = [".npm/_cacache", ".cache/pip", ".cache/uv", ".cargo/registry", ".m2/repository"];
/** It answers any request with as many megabytes as its path says, as fast as the kernel takes them. */
const SERVER = `const megabyte = Buffer.alloc(1e6);
const server = require("http").createServer(async ({ url }, response) => {
  const count = Number(url.slice(1));
  response.setHeader("content-length", count * 1e6);
  for (let sent = 0; sent < count; sent++) {
    if (!response.write(megabyte)) await require("events").once(response, "drain");
  }
  response.end();
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));`;

export async function commands(horon: Installation, endpoint: Endpoint): Promise<void> {
  horon.commitProject();
  for (const cache of CACHES) horon.write(`${horon.user}/${cache}/entry`, "");
  for (const mode of ["workspace", "full"] as const) {
    const { events, prompt } = await horon.session({ mode });
    for (let turn = 0; turn < TURNS; turn++) {
      endpoint.script(...Array.from({ length: CALLS }, () => call("bash", { command: "true" })), say("Done"));
      await prompt("go");
      await events.next("turn_ended");
    }
    const results = events.all("tool_finished");
    const failed = results.find(({ status }) => status !== "ok");
    if (failed) throw new Error(failed.output);
    const times = results.map(({ duration_ms }) => duration_ms);
    const first = median(times.filter((_, at) => at % CALLS === 0));
    const later = median(times.filter((_, at) => at % CALLS !== 0));
    print(`true, in ${mode} mode`, `${later} ms, and ${first} ms as a turn's first command`);
  }
}

export async function download(horon: Installation, endpoint: Endpoint): Promise<void> {
  horon.write(".gitignore", "target\n");
  horon.write("target/kept", "");
  horon.commitProject();
  const [port] = await once(horon.spawn(process.execPath, ["-e", SERVER]).child.stdout, "data");
  const address = `127.0.0.1:${Number(port)}`;
  horon.configure({ tables: `[permissions]\nallow = ["network(curl)"]` });
  const speed = async (size: number, access: string, file = "/dev/null") => {
    const tunnel = access === "sandbox" ? "--proxytunnel --noproxy ''" : "";
    const command = `curl -sSf ${tunnel} -o ${file} -w '%{speed_download}' http://${address}/${size}`;
    const { output } = await runTool(horon, endpoint, "bash", { command, access });
    if (file !== "/dev/null") await runTool(horon, endpoint, "bash", { command: `rm ${file}` });
    return Number(output) / 1e6;
  };
  await speed(1, "sandbox");
  const pids = await daemonPids(horon);
  print("Memory before", `${megabytes(pids).toFixed(1)} MB`);
  for (const [size, file] of [
    [200, DOWNLOAD],
    [2000, DOWNLOAD],
    [2000, "/dev/null"],
  ] as const) {
    const proxied: number[] = [];
    const direct: number[] = [];
    const { peak } = await withPeak(pids, async () => {
      for (let run = 0; run < 7; run++) {
        proxied.push(await speed(size, "sandbox", file));
        direct.push(await speed(size, "network", file));
      }
    });
    const ours = median(proxied);
    const theirs = median(direct);
    const share = `${((100 * ours) / theirs).toFixed(0)}% of ${theirs.toFixed(0)} MB/s`;
    print(
      `${size} MB through the proxy, to ${file}`,
      `${ours.toFixed(0)} MB/s, ${share}; at most ${peak.toFixed(1)} MB of memory`,
    );
  }
}

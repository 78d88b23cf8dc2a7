// The project and the model's replies that the conversation of protocol 1 was recorded with.

import { call, type Endpoint, Gate, type Installation, KEY, reply, say } from "../harness/index.ts";

/** Starts the daemon, and gives the values that the recording names. */
export async function stage(horon: Installation, endpoint: Endpoint): Promise<Record<string, unknown>> {
  horon.write("a.txt", "alpha\n");
  horon.commitProject();
  const steps = [{ text: "Edit", status: "active" }];
  endpoint.script(
    reply({ reasoning: "Hm.", text: "Looking.", calls: [["read", { path: "a.txt" }]] }),
    call("plan", { steps }),
    call("edit", { path: "a.txt", old_string: "alpha", new_string: "beta" }),
    call("shout", { word: "hi" }),
    say("Done."),
    say("Half", new Gate().wait),
    say("Resumed."),
    say("Pong."),
  );
  await horon.client();
  const { root, user, project } = horon;
  return { $root: root, $user: user, $project: project, $origin: endpoint.origin, $key: KEY, $path: horon.env.PATH };
}

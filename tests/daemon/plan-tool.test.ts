// The `plan` tool, which keeps the list of steps that clients show.

import { expect } from "../harness/index.ts";
import { error } from "../harness/results.ts";
import { test } from "./files-stage.ts";

test("the plan is the latest list, in the words that models use for it", async ({ agent }) => {
  const plan = async () => (await agent.client.call("session.get", { session: agent.id })).plan;
  await agent.does(["plan", { steps: ["read", "fix"] }]);
  expect(await plan()).toEqual([
    { text: "read", status: "pending" },
    { text: "fix", status: "pending" },
  ]);
  const [, wrong] = await agent.does(
    [
      "plan",
      {
        steps: [
          { text: "read", status: "completed" },
          { text: "fix", status: "in_progress" },
        ],
      },
    ],
    ["plan", { steps: [{ text: "rest", status: "later" }] }],
  );
  expect(wrong).toMatchObject(error("`steps[0].status` must be one of"));
  expect(await plan()).toEqual([
    { text: "read", status: "done" },
    { text: "fix", status: "active" },
  ]);
});

import { defineConfig } from "vitest/config";

// Tests wait for events, so these limits only end a hang. They leave room for a busy machine.
const acrossProcesses = { testTimeout: 120_000, hookTimeout: 120_000, expect: { poll: { timeout: 30_000 } } };

export default defineConfig({
  test: {
    projects: [
      { test: { name: "sdk", include: ["sdk/typescript/src/**/*.test.ts"] } },
      "./web",
      { test: { name: "scripts", include: ["scripts/**/*.test.ts"], ...acrossProcesses } },
      { test: { name: "daemon", include: ["tests/daemon/**/*.test.ts"], ...acrossProcesses } },
      { test: { name: "window", include: ["tests/window/**/*.test.ts"], fileParallelism: false, ...acrossProcesses } },
    ],
  },
});

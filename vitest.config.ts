import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

// Tests wait for events, so these limits only end a hang. They leave room for a busy machine.
const acrossProcesses = { testTimeout: 120_000, hookTimeout: 120_000, expect: { poll: { timeout: 30_000 } } };

export default defineConfig({
  // `@horon/sdk` means its source, not what was last packed.
  resolve: { tsconfigPaths: true },
  test: {
    // Tests mostly wait for other processes, so no core is kept free for the runner.
    maxWorkers: availableParallelism() + 1,
    projects: [
      { extends: true, test: { name: "sdk", include: ["sdk/typescript/src/**/*.test.ts"] } },
      "./web",
      { extends: true, test: { name: "scripts", include: ["scripts/**/*.test.ts"], ...acrossProcesses } },
      { extends: true, test: { name: "daemon", include: ["tests/daemon/**/*.test.ts"], ...acrossProcesses } },
      { extends: true, test: { name: "terminal", include: ["tests/terminal/**/*.test.ts"], ...acrossProcesses } },
      { extends: true, test: { name: "router", include: ["tests/router/**/*.test.ts"], ...acrossProcesses } },
      { extends: true, test: { name: "services", include: ["tests/services/**/*.test.ts"], ...acrossProcesses } },
      { extends: true, test: { name: "remote", include: ["tests/remote/**/*.test.ts"], ...acrossProcesses } },
      {
        extends: true,
        test: {
          name: "sdks",
          include: ["tests/sdk/*.test.ts"],
          globalSetup: "tests/sdk/outside.ts",
          ...acrossProcesses,
        },
      },
      {
        extends: true,
        test: { name: "window", include: ["tests/window/**/*.test.ts"], ...acrossProcesses },
      },
    ],
  },
});

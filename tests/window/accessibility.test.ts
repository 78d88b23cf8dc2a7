import { expect, seriousFindings, test } from "../harness/index.ts";
import { takeTour } from "./tour.ts";

const VARIANTS = [
  { theme: "light", width: 1440 },
  { theme: "dark", width: 900 },
] as const;
/** It visits every main screen. */
const timeout = 360_000;

test.for(VARIANTS)(
  "axe-core finds nothing serious: $theme, $width px",
  { timeout },
  async (variant, { horon, endpoint }) => {
    const findings: string[] = [];
    await takeTour(horon, endpoint, {
      ...variant,
      look: async (screen, app) => findings.push(...(await seriousFindings(app)).map((line) => `${screen}: ${line}`)),
    });
    expect(findings).toEqual([]);
  },
);

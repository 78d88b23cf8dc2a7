import { expect, seriousFindings, test } from "../harness/index.ts";
import { takeTour } from "./tour.ts";

test.for([
  { theme: "light", width: 1440 },
  { theme: "dark", width: 900 },
] as const)("axe-core finds nothing serious on any screen: $theme, $width px", async (variant, { horon, endpoint }) => {
  const findings: string[] = [];
  await takeTour(horon, endpoint, {
    ...variant,
    look: async (screen, app) => findings.push(...(await seriousFindings(app)).map((line) => `${screen}: ${line}`)),
  });
  expect(findings).toEqual([]);
});

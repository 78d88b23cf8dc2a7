// Builds the phone's page, which the account's origin serves at /app/.

import { mergeConfig } from "vite";
import desktop from "./vite.config.ts";

export default mergeConfig(desktop, {
  root: `${import.meta.dirname}/phone`,
  base: "/app/",
  build: { outDir: "../dist-phone", emptyOutDir: true },
});

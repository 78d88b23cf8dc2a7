// `npm run services`: sets up, builds and runs the account service, its site and the relay on this computer.

import { join, resolve } from "node:path";
import { executable, fail, flags, root } from "./run.js";
import { buildServices } from "./services/build.js";
import { build, setUp, targetFolder } from "./setup.js";

const options = flags(
  { data: { type: "string" }, "build-only": { type: "boolean" }, "no-build": { type: "boolean" } },
  "npm run services -- [--data FOLDER] [--no-build]",
);

if (!options["no-build"]) {
  setUp(["daemon", "services"]);
  buildServices();
  if (options["build-only"]) process.exit(0);
  build("horon-relay");
}

// This imports packages, which may only just have been installed.
const { serve } = await import("./services/serve.js");
// npm starts a script in the repository's root, and says where it was started itself.
const data = options.data ? resolve(process.env.INIT_CWD ?? "", options.data) : join(root, "services/data");
await serve(data, join(targetFolder(), "debug", executable("horon-relay"))).catch((error) => fail(error.message));

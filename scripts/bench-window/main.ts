import { runParts } from "../bench/parts.ts";
import { changes } from "./changes.ts";
import { history } from "./history.ts";
import { launch } from "./launch.ts";
import { streaming } from "./streaming.ts";

await runParts({ launch, history, streaming, changes });

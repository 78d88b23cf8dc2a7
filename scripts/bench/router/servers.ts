// Starts the endpoint, and the two proxies in front of it. All listen on free ports of loopback.

import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { APIS, type Api, type Installation, type Program, REPOSITORY } from "../../../tests/harness/parts.ts";
import { Router, TOKEN } from "../../../tests/harness/router.ts";
import { installLiteLlm } from "../../python.js";
import { KEY, MODEL, PRICES } from "./script.ts";

export interface Server {
  name: string;
  /** The base URL. */
  url: string;
  token: string;
  /** Its name for the model of the account in a format. */
  model(api: Api): string;
  /** Whether its replies say what they cost. */
  priced: boolean;
  program: Program;
  pid: number;
}

export async function startEndpoint(horon: Installation): Promise<Server> {
  const source = fileURLToPath(new URL("endpoint.ts", import.meta.url));
  const program = horon.spawn(process.execPath, ["--import", "tsx", source], { cwd: REPOSITORY });
  const [url] = await program.printed(/\S+(?=\n)/);
  const pid = program.child.pid ?? 0;
  return { name: "the endpoint", url, token: KEY, model: () => MODEL, priced: false, program, pid };
}

export async function startRouter(horon: Installation, endpoint: Server): Promise<Server> {
  const router = new Router(horon);
  router.env.BENCH_KEY = KEY;
  const accounts = APIS.map(
    (api) => `[accounts.${api}]
base_url = "${endpoint.url}"
api = "${api}"
api_key_env = "BENCH_KEY"
prices = { ${MODEL} = { input = ${PRICES.input}, output = ${PRICES.output} } }`,
  );
  const routes = ["[routes]", ...APIS.map((api) => `${api} = ["${api}:${MODEL}"]`)];
  router.configure([...accounts, ...routes], { editor: "daily_budget_usd = 1000000" });
  const url = await router.serve();
  const pid = router.server.child.pid ?? 0;
  return { name: "the router", url, token: TOKEN, model: (api) => api, priced: true, program: router.server, pid };
}

/** It gets no budget, for which it needs PostgreSQL, and logs no request. Both spare it work. */
export async function startLiteLlm(horon: Installation, endpoint: Server): Promise<Server> {
  const token = `sk-${TOKEN}`;
  const account = (model_name: Api, model: string, api_base: string) => {
    const prices = { input_cost_per_token: PRICES.input / 1e6, output_cost_per_token: PRICES.output / 1e6 };
    return { model_name, litellm_params: { model, api_base, api_key: KEY, ...prices } };
  };
  const config = {
    model_list: [
      account("chat", `openai/${MODEL}`, endpoint.url),
      account("messages", `anthropic/${MODEL}`, new URL(endpoint.url).origin),
    ],
    general_settings: { master_key: token },
  };
  // Only the server's own notices, one of which has the port.
  const logging = {
    version: 1,
    disable_existing_loggers: false,
    handlers: { stderr: { class: "logging.StreamHandler" } },
    loggers: { "uvicorn.error": { level: "INFO", handlers: ["stderr"] } },
  };
  const file = (name: string, content: object) => horon.write(join(horon.root, name), JSON.stringify(content));
  const files = ["--config", file("litellm.yaml", config), "--log_config", file("logging.json", logging)];
  // Without these it would fetch its lists from the internet.
  const lists = ["MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES"];
  const env = {
    ...Object.fromEntries(lists.map((list) => [`LITELLM_LOCAL_${list}`, "True"])),
    HF_HUB_OFFLINE: "1",
    LITELLM_TELEMETRY_DISABLED: "True",
    LITELLM_MODE: "PRODUCTION",
    LITELLM_LOG: "ERROR",
  };
  const program = horon.spawn(installLiteLlm(), [...files, "--host", "127.0.0.1", "--port", "0"], { env });
  const [origin] = await program.printed(/(?<=running on )http:\S+(?= )/, "stderr");
  const pid = program.child.pid ?? 0;
  return { name: "LiteLLM", url: `${origin}/v1`, token, model: (api) => api, priced: false, program, pid };
}

// Horon with the preset `horonrouter`, and a real router whose route `coder` leads to two scripted accounts.

import { Endpoint, MODEL } from "../harness/endpoint.ts";
import { test as base } from "../harness/index.ts";
import { Router, type RouterConfig } from "../harness/router.ts";

export const PROFILE = '[providers.horonrouter]\ndefault_model = "coder"\n';
export const SPARE_MODEL = "maker/spare-1";

export interface Stage {
  /** It is configured, and not started. */
  router: Router;
  /** The account `spare`, which has no prices. `endpoint` is the account `main`. */
  spare: Endpoint;
  /** Writes `router.toml` anew, with these tables besides. */
  configure: (tables?: string[], config?: RouterConfig) => void;
}

export function hostOf(url: string): string {
  return new URL(url).host;
}

export const test = base.extend<{ stage: Stage }>({
  stage: async ({ horon, endpoint }, use) => {
    const spare = await Endpoint.start();
    const router = new Router(horon);
    const configure: Stage["configure"] = (tables = [], config = {}) => {
      const main = router.account("main", endpoint, "chat", `prices = { ${MODEL} = { input = 1, output = 4 } }`);
      const routes = `[routes]\ncoder = ["main:${MODEL}", "spare:${SPARE_MODEL}"]\ngpt-5 = ["spare:${SPARE_MODEL}"]`;
      router.configure([main, router.account("spare", spare), routes, ...tables], config);
    };
    configure();
    horon.write(horon.configFile, PROFILE);
    await use({ router, spare, configure });
    await spare.close();
  },
});

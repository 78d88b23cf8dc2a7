// A button for each OAuth provider that the deployment has.

import type { ReactNode } from "react";
import { Button } from "../../../web/src/ui/Button.tsx";
import type { useTask } from "../../../web/src/ui/useTask.ts";
import { next, onward } from "./address.ts";
import { useDeployment, visitProvider } from "./api.ts";

export function Providers({ task }: { task: ReturnType<typeof useTask> }): ReactNode {
  const returns = { callbackURL: next, errorCallbackURL: location.origin + onward("/sign-in") };
  const visit = (provider: string) => task.run(() => visitProvider("sign-in/social", { provider, ...returns }));
  return useDeployment().data?.providers.map(({ id, name }) => (
    <Button key={id} disabled={task.busy} onClick={() => visit(id)}>
      Continue with {name}
    </Button>
  ));
}

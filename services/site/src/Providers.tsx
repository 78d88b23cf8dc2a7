// A button for each OAuth provider that the deployment has.

import type { ReactNode } from "react";
import { Button } from "../../../web/src/ui/Button.tsx";
import type { useAttempt } from "../../../web/src/ui/useAttempt.ts";
import { next, onward } from "./address.ts";
import { useDeployment, visitProvider } from "./api.ts";

export function Providers({ attempt }: { attempt: ReturnType<typeof useAttempt> }): ReactNode {
  const returns = { callbackURL: next, errorCallbackURL: location.origin + onward("/sign-in") };
  const visit = (provider: string) => attempt.run(() => visitProvider("sign-in/social", { provider, ...returns }));
  return useDeployment().data?.providers.map(({ id, name }) => (
    <Button key={id} disabled={attempt.busy} onClick={() => visit(id)}>
      Continue with {name}
    </Button>
  ));
}

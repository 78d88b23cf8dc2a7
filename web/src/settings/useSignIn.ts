// Signs in to an MCP server: the shell receives the browser, and the daemon does the rest. A sign-in goes on if the
// settings are closed meanwhile.

import type { McpServerInfo } from "@horon/sdk";
import { useState } from "react";
import { useNative } from "../native/context.ts";
import { useConnection } from "../state/connection.ts";
import { notify, reportFailure } from "../ui/notices.ts";
import { useMounted } from "../ui/useMounted.ts";

export interface SignIn {
  begin(): Promise<void>;
  busy: boolean;
  /** While the browser is awaited. */
  waiting?: { page: string; cancel(): void };
  error?: unknown;
}

/** Undefined where no port can be opened for the browser. */
export function useSignIn(server: McpServerInfo, cwd: string | undefined): SignIn | undefined {
  const { call } = useConnection();
  const { listenForBrowser } = useNative();
  const [state, setState] = useState<Omit<SignIn, "begin">>({ busy: false });
  const isShown = useMounted();
  if (!listenForBrowser) return undefined;

  const signIn = async () => {
    // The list on screen is polled, and may not know yet which port the last attempt had.
    const { servers } = await call("mcp.list", { cwd });
    const port = await listenForBrowser(servers.find(({ name }) => name === server.name)?.callback_port ?? null);
    try {
      const { url } = await call("mcp.login", { name: server.name, cwd, redirect_uri: port.address });
      setState({ busy: true, waiting: { page: url, cancel: () => void port.close() } });
      const callback = await port.visit(url);
      if (callback === null) return;
      setState({ busy: true });
      await call("mcp.authorize", { callback });
      if (!isShown()) notify(`Signed in to ${server.name}.`);
    } finally {
      await port.close();
    }
  };
  const begin = () => {
    setState({ busy: true });
    return signIn().then(
      () => setState({ busy: false }),
      (error: unknown) => (isShown() ? setState({ busy: false, error }) : reportFailure(error)),
    );
  };
  return { ...state, begin };
}

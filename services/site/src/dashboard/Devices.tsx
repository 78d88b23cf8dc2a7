// The account's devices, which the page asks of the relay itself. Each device chose its own name.

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Device } from "../../../../web/src/relay/relay.ts";
import { Badge, Group, Row } from "../../../../web/src/settings/layout.tsx";
import { formatWhen } from "../../../../web/src/text/format.ts";
import { Failure } from "../../../../web/src/ui/states.tsx";
import { call } from "../api.ts";
import { describePlatform } from "../clients.ts";
import { Action } from "./Action.tsx";

const REFRESH_MS = 10_000;

export function Devices({ relay }: { relay: string }): ReactNode {
  const ask = async <Answer,>(method: string, path: string) => {
    const { token } = await call<{ token: string }>("GET /oauth/relay-token");
    return call<Answer>(`${method} ${relay}${path}`, undefined, token);
  };
  const { data, error, refetch } = useQuery({
    queryKey: ["devices"],
    queryFn: () => ask<{ devices: Device[] }>("GET", "/v1/devices"),
    refetchInterval: REFRESH_MS,
  });
  const devices = error ? undefined : data?.devices;
  return (
    <Group
      title="Devices"
      about={
        <>
          Removing one takes it off the relay until it next connects. To take away its control of a computer, run{" "}
          <code>horon remote revoke</code> there.
        </>
      }
    >
      {error && <Failure title="The relay could not be asked" error={error} onRetry={refetch} />}
      {!error && !data && <Row title={<span className="faint">Asking the relay…</span>} />}
      {devices?.length === 0 && (
        <Row
          title="No devices yet"
          about={
            <>
              A computer appears here after <code>horon remote publish</code>.
            </>
          }
        />
      )}
      {devices?.map(({ id, name, platform, capabilities, online, last_seen }) => (
        <Action
          key={id}
          title={
            <>
              <bdi>{name}</bdi> {capabilities.includes("host") && <Badge>Published</Badge>}
            </>
          }
          about={
            <>
              <span className="presence" data-online={online}>
                {online ? "Online" : `Last seen ${formatWhen(last_seen)}`}
              </span>{" "}
              · <bdi>{describePlatform(platform)}</bdi>
            </>
          }
          label="Remove"
          subject={name}
          confirm={{
            question:
              "Its connection ends, and prompts that wait for it are lost. It stays signed in and can come back, so if it is lost, also sign it out under “Where you are signed in”.",
            label: "Remove the device",
          }}
          run={() => ask("DELETE", `/v1/devices/${id}`)}
        />
      ))}
    </Group>
  );
}

// The tools that need setting up: web search, image generation and plugins.

import type { Plugin } from "@horon/sdk";
import { type ReactNode, useState } from "react";
import { editConfig, useConfig } from "../state/config.ts";
import { useConnection, useHome } from "../state/connection.ts";
import { revealHidden } from "../text/hidden.ts";
import { withTilde } from "../text/paths.ts";
import { Confirm } from "../ui/Confirm.tsx";
import { reportFailure } from "../ui/notices.ts";
import { Switch } from "../ui/Switch.tsx";
import { Badge, Group, Row, Section } from "./layout.tsx";
import { RoleModel } from "./RoleModel.tsx";

export function Tools(): ReactNode {
  const connection = useConnection();
  // No change is announced when a library is put in place.
  const config = useConfig({ refetchOnMount: "always" }).data;
  if (!config) return <Section title="Tools" about="The daemon has not answered yet." />;
  const { search_key_in_env, generate_image, plugins } = config;
  const allowImages = (value: boolean) =>
    editConfig(connection, { key: ["tools", "generate_image"], value }).catch(reportFailure);
  return (
    <Section title="Tools" about="Outside full mode, each of these asks before it is used.">
      <Group title="The web">
        <Row title="Fetch pages" about="It asks once for each host.">
          <Badge>Ready</Badge>
        </Row>
        <Row
          title="Search with Brave"
          about={
            search_key_in_env
              ? "The key is in BRAVE_SEARCH_API_KEY."
              : "Export BRAVE_SEARCH_API_KEY in your shell's profile, and start Horon again."
          }
        >
          <Badge>{search_key_in_env ? "Ready" : "No key"}</Badge>
        </Row>
      </Group>
      <Group title="Images">
        <Row title="Generate images" about="The agent can draw and edit images once it has a model for that.">
          <Switch label="Generate images" checked={generate_image} onChange={allowImages} />
        </Row>
        <RoleModel job="image" title="Image model" otherwise="None" />
      </Group>
      <Group title="Plugins">
        {plugins.length === 0 && <Row title="No plugin yet" about="Its library goes into plugins/ in Horon's home." />}
        {plugins.map((plugin) => (
          <PluginRow key={plugin.name} plugin={plugin} />
        ))}
      </Group>
    </Section>
  );
}

function PluginRow({ plugin }: { plugin: Plugin }): ReactNode {
  const connection = useConnection();
  const home = useHome();
  const [wanted, setWanted] = useState<boolean>();
  const name = revealHidden(plugin.name);
  return (
    <Row
      title={name}
      about={plugin.library ? revealHidden(withTilde(plugin.library, home)) : "Its library is missing."}
    >
      <Switch label={`Load ${name}`} checked={plugin.enabled} onChange={setWanted} />
      {wanted !== undefined && (
        <Confirm
          title={wanted ? `Load ${name}?` : `Stop using ${name}?`}
          action={wanted ? "Load the plugin" : "Remove it from the config"}
          danger={!wanted}
          onConfirm={() => editConfig(connection, { key: ["plugins", plugin.name], value: wanted ? {} : null })}
          onClose={() => setWanted(undefined)}
        >
          <p>
            {wanted
              ? "It runs inside the daemon with all your rights. It can read your keys, and Sent cannot show what it sends."
              : "Its table leaves the config, with the keys in it. Its library and its data stay."}
          </p>
        </Confirm>
      )}
    </Row>
  );
}

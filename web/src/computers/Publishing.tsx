// Whether paired devices can reach a computer, and which of its projects they see.

import type { Remote } from "@horon/sdk";
import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { FolderChooser } from "../palette/FolderChooser.tsx";
import { Group, Row } from "../settings/layout.tsx";
import { useComputerInWords, useConnection, useHome } from "../state/connection.ts";
import { revealHidden } from "../text/hidden.ts";
import { baseName, withTilde } from "../text/paths.ts";
import { Button } from "../ui/Button.tsx";
import { Dialog } from "../ui/Dialog.tsx";
import { reportFailure } from "../ui/notices.ts";
import { Switch } from "../ui/Switch.tsx";
import { Failure } from "../ui/states.tsx";
import { useTask } from "../ui/useTask.ts";

export function Publishing({ remote: { name, published, online, problem } }: { remote: Remote }): ReactNode {
  const { call } = useConnection();
  const label = `Publish ${useComputerInWords()}`;
  const task = useTask();
  const failure = task.error ?? (!online && problem);
  const state = online ? "Online" : problem ? "Offline" : "Connecting";
  const about = published
    ? `Paired devices reach it as “${revealHidden(name)}”. The relay carries their traffic and cannot read it.`
    : "Keeps one connection to your account's relay, through which devices that you pair can reach it.";
  const title = task.error ? "That did not work" : "It is not connected to the relay";
  return (
    <Group title="Publishing">
      <Row title={label} about={about} below={failure && <Failure title={title} error={failure} />}>
        {published && (
          <span className="presence" role="status" data-on={online}>
            {state}
          </span>
        )}
        <Switch
          label={label}
          checked={published}
          onChange={(on) => task.run(() => call(on ? "remote.publish" : "remote.off", {}))}
        />
      </Row>
    </Group>
  );
}

export function SharedProjects({ remote: { projects } }: { remote: Remote }): ReactNode {
  const { call } = useConnection();
  const home = useHome();
  const [choosing, setChoosing] = useState(false);
  const share = (cwd: string, shared: boolean) => call("remote.share", { cwd, shared });
  const add = (
    <Button small icon={Plus} onClick={() => setChoosing(true)}>
      Share a project
    </Button>
  );
  return (
    <Group
      title="Shared projects"
      beside={add}
      about="In these folders and those below them, a paired device can read sessions, prompt, answer questions, review and undo."
    >
      {projects.map((path) => (
        <Row key={path} title={revealHidden(baseName(path))} about={revealHidden(withTilde(path, home))}>
          <Button
            small
            aria-label={`Stop sharing ${baseName(path)}`}
            onClick={() => share(path, false).catch(reportFailure)}
          >
            Stop sharing
          </Button>
        </Row>
      ))}
      {projects.length === 0 && (
        <Row title="None yet" about="A paired device sees no session until you share its project." />
      )}
      {choosing && (
        <Dialog title="Share a project" size="medium" bare onClose={() => setChoosing(false)}>
          <FolderChooser verb="Share" onChoose={(path) => share(path, true).then(() => setChoosing(false))} />
        </Dialog>
      )}
    </Group>
  );
}

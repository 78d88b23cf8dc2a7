// The settings of the window itself, and the way to the config file.

import { Monitor, Moon, Sun } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { type Native, useNative } from "../native/context.ts";
import { useSeveralComputers } from "../state/computers.ts";
import { editConfig, useConfig } from "../state/config.ts";
import { useComputerInWords, useConnection, useHome } from "../state/connection.ts";
import { setTheme, usePreferences } from "../state/preferences.ts";
import { useRights } from "../state/rights.ts";
import { withTilde } from "../text/paths.ts";
import { Button } from "../ui/Button.tsx";
import { reportFailure } from "../ui/notices.ts";
import { Segments } from "../ui/Segments.tsx";
import { Switch } from "../ui/Switch.tsx";
import { Failure } from "../ui/states.tsx";
import { Group, Row, Section } from "./layout.tsx";

const THEMES = [
  { value: "system", label: "System", icon: Monitor },
  { value: "light", label: "Light", icon: Sun },
  { value: "dark", label: "Dark", icon: Moon },
] as const;

export function General(): ReactNode {
  const { startAtLogin } = useNative();
  const { administer } = useRights();
  const several = useSeveralComputers();
  const computer = useComputerInWords();
  const theme = usePreferences((preferences) => preferences.theme);
  return (
    <Section title="General" ofWindow>
      <Group title="Appearance">
        <Row title="Theme" about="Motion follows your system's setting.">
          <Segments label="Theme" options={THEMES} value={theme} onChange={setTheme} />
        </Row>
      </Group>
      {startAtLogin && (
        <Group title="Start">
          <StartAtLogin startAtLogin={startAtLogin} />
        </Group>
      )}
      {administer && (
        <Group title={several ? `Config of ${computer}` : "Config"}>
          <ConfigFile />
        </Group>
      )}
    </Section>
  );
}

function StartAtLogin({ startAtLogin }: Required<Pick<Native, "startAtLogin">>): ReactNode {
  const [enabled, setEnabled] = useState<boolean>();
  const [error, setError] = useState<unknown>();
  useEffect(() => void startAtLogin.get().then(setEnabled, setError), [startAtLogin]);
  const change = (enabled: boolean) => {
    setError(undefined);
    startAtLogin.set(enabled).then(startAtLogin.get).then(setEnabled, setError);
  };
  return (
    <Row
      title="Start at login"
      about="Horon starts in the tray, without a window. It also starts horonrouter, if you have set that up."
      below={error !== undefined && <Failure error={error} />}
    >
      <Switch label="Start at login" checked={enabled ?? false} onChange={change} />
    </Row>
  );
}

function ConfigFile(): ReactNode {
  const connection = useConnection();
  const { openInEditor } = useNative();
  const home = useHome();
  const config = useConfig().data;
  if (!config) return <Row title="The daemon has not answered yet." />;
  const { path, error, warnings } = config;
  const open = async () => {
    // Before the first profile there may be no file, and an edit creates it.
    if (!error && config.profiles.length === 0) await editConfig(connection);
    await openInEditor?.(path);
  };
  const problems = [...(error ? [error] : []), ...warnings];
  const title = error ? "The file is broken, so the last good config holds" : "Part of the file is ignored";
  return (
    <Row
      title={withTilde(path, home)}
      about="It applies as you save. Horon's own edits keep your comments."
      below={problems.length > 0 && <Failure title={title} error={problems.join("\n")} />}
    >
      {openInEditor && <Button onClick={() => open().catch(reportFailure)}>Open in the editor</Button>}
    </Row>
  );
}

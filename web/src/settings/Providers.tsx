// The profiles: where each leads, where its key comes from, and whether it works.

import type { KeyStatus, Profile } from "@horon/sdk";
import { Check, Ellipsis, KeyRound, Pencil, Plus, Star, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { connectionRemedy, Diagnosis, LocalDiagnosis, RouterDiagnosis } from "../setup/Diagnosis.tsx";
import { ProviderSteps } from "../setup/ProviderSteps.tsx";
import { makeDefault, type Tested } from "../setup/profiles.ts";
import { Warnings } from "../setup/Warnings.tsx";
import { useConfig } from "../state/config.ts";
import { useCall, useComputerInWords, useConnection } from "../state/connection.ts";
import { hostOf } from "../text/urls.ts";
import { Button, IconButton } from "../ui/Button.tsx";
import { Confirm } from "../ui/Confirm.tsx";
import { EditorButton } from "../ui/EditorButton.tsx";
import { Menu, MenuItem } from "../ui/Menu.tsx";
import { reportFailure } from "../ui/notices.ts";
import { Failure, Spinner } from "../ui/states.tsx";
import { useTask } from "../ui/useTask.ts";
import { Cost } from "./Cost.tsx";
import { Badge, Group, Row, Section } from "./layout.tsx";
import { type Removal, RemoveProfile } from "./RemoveProfile.tsx";
import { RenameProfile } from "./RenameProfile.tsx";

export function Providers(): ReactNode {
  const { data: config, error, reload } = useConfig();
  const [editing, setEditing] = useState<{ profile?: string }>();
  const [justTested, setJustTested] = useState<Tested>();
  const [removal, setRemoval] = useState<Removal>();
  const [renaming, setRenaming] = useState<string>();
  if (editing) {
    const close = (tested?: Tested) => {
      setJustTested(tested);
      setEditing(undefined);
    };
    return <ProviderSteps profile={editing.profile} onDone={close} onCancel={() => close()} />;
  }
  const endRemoval = () => {
    setRemoval(undefined);
    setJustTested(undefined);
  };
  const add = (
    <Button small icon={Plus} onClick={() => setEditing({})}>
      Add a provider
    </Button>
  );
  return (
    <Section title="Providers" about="The endpoints that your sessions can talk to.">
      {error !== undefined && <Failure error={error} onRetry={reload} />}
      {config?.error && (
        <Failure title="The config file is broken" error={config.error}>
          <EditorButton path={config.path} text="Open the file" />
        </Failure>
      )}
      <Group
        title="Profiles"
        beside={add}
        about="New sessions start with the default. Each then stays with its provider."
      >
        {config?.profiles.length === 0 && <Row title="No provider yet" about="Add one to start a session." />}
        {config?.profiles.map((profile) => (
          <ProfileRow
            key={JSON.stringify(profile)}
            profile={profile}
            isDefault={profile.name === config.default_provider}
            tested={profile.name === justTested?.profile ? justTested : undefined}
            onEdit={() => setEditing({ profile: profile.name })}
            onRename={() => setRenaming(profile.name)}
            onRemove={setRemoval}
          />
        ))}
      </Group>
      {config && <Cost limit={config.max_turn_cost} />}
      {renaming !== undefined && <RenameProfile profile={renaming} onClose={() => setRenaming(undefined)} />}
      {removal && <RemoveProfile {...removal} onClose={endRemoval} />}
    </Section>
  );
}

interface ProfileRowProps {
  profile: Profile;
  isDefault: boolean;
  tested: Tested | undefined;
  onEdit: () => void;
  onRename: () => void;
  onRemove: (removal: Removal) => void;
}

function ProfileRow({ profile, isDefault, tested, onEdit, onRename, onRemove }: ProfileRowProps): ReactNode {
  const connection = useConnection();
  const { name, base_url, api, default_model, local_model, router } = profile;
  const [passed, setPassed] = useState(tested);
  const [forgetting, setForgetting] = useState(false);
  const task = useTask();
  const computer = useComputerInWords();
  // Each row asks by itself, so that one slow key command holds up no other.
  const keys = useCall("auth.status", { profile: name });
  const status = keys.data?.profiles.find((status) => status.profile === name);
  const keyStored = status?.source === "keychain";
  const test = () =>
    task.run(async () => {
      setPassed(undefined);
      setPassed({ profile: name, ...(await connection.call("provider.test", { profile: name })) });
    });
  // A test that has passed is later news than the status, as when the router has been started since.
  const problem = task.error ?? (passed ? undefined : (status?.problem ?? keys.error)) ?? undefined;
  const variable = keyStored || profile.api_key_command ? null : profile.api_key_env;
  const format = api !== "chat" && `${api} format`;
  const place = router ? "through the router" : hostOf(base_url);
  const facts = local_model
    ? [local_model, `runs on ${computer}`]
    : [
        default_model ?? "No model chosen",
        place,
        format,
        !router && (status ? describeKey(profile, status) : !keys.error && "looking for its key…"),
      ];
  const title = (
    <>
      {name} {isDefault && <Badge>Default</Badge>}
    </>
  );
  const Explanation = local_model ? LocalDiagnosis : router ? RouterDiagnosis : Diagnosis;
  const failure = problem !== undefined && (
    <Explanation error={problem} variable={variable}>
      {router && connectionRemedy(problem) ? (
        <Button onClick={test}>Try again</Button>
      ) : (
        <Button onClick={onEdit}>{(!local_model && connectionRemedy(problem)) || "Change the model"}</Button>
      )}
    </Explanation>
  );
  const below = failure || (passed && passed.warnings.length > 0 && <Warnings warnings={passed.warnings} />);
  return (
    <Row title={title} about={facts.filter(Boolean).join(" · ")} below={below}>
      <span className="settings-passed" role="status">
        {task.busy && <Spinner />}
        {passed && <Check />}
        {passed && "Works"}
      </span>
      <Button aria-label={`Test ${name}`} onClick={test}>
        Test
      </Button>
      <Button aria-label={`Edit ${name}`} onClick={onEdit}>
        Edit
      </Button>
      <Menu align="end" trigger={<IconButton icon={Ellipsis} label={`More for ${name}`} />}>
        <MenuItem icon={Star} disabled={isDefault} onSelect={() => makeDefault(connection, name).catch(reportFailure)}>
          Make the default
        </MenuItem>
        <MenuItem icon={Pencil} onSelect={onRename}>
          Rename…
        </MenuItem>
        {keyStored && (
          <MenuItem icon={KeyRound} onSelect={() => setForgetting(true)}>
            Forget the key…
          </MenuItem>
        )}
        <MenuItem icon={Trash2} danger onSelect={() => onRemove({ profile, isDefault, keyStored })}>
          Remove…
        </MenuItem>
      </Menu>
      {forgetting && (
        <Confirm
          title={`Forget the key of ${name}?`}
          action="Forget the key"
          danger
          onConfirm={() => connection.call("auth.remove", { profile: name }).then(() => setPassed(undefined))}
          onClose={() => setForgetting(false)}
        >
          <p>It is deleted from the keychain. It stays valid at the provider until you revoke it there.</p>
        </Confirm>
      )}
    </Row>
  );
}

function describeKey({ api_key_env }: Profile, { source }: KeyStatus): string | undefined {
  const words: Partial<Record<KeyStatus["source"], string>> = {
    not_needed: "needs no key",
    environment: `key from ${api_key_env}`,
    command: "key from a command",
    keychain: "key in the keychain",
    missing: "no key",
  };
  return words[source];
}

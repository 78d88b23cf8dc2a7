// The entry point of the phone's page: the window's own app, on computers that are reached through the relay.

import "../ui/index.css";
import { createRoot } from "react-dom/client";
import { wire } from "../app/wiring.ts";
import { native } from "../native/browser.ts";
import { NativeContext } from "../native/context.ts";
import { Failure } from "../ui/states.tsx";
import { followHistory } from "./back.ts";
import { showComputer } from "./computers.ts";
import { checkAccount, claimDevice } from "./device.ts";
import { avoidKeyboard } from "./keyboard.ts";
import { watchForLinks } from "./link.ts";
import { Phone } from "./Phone.tsx";
import { usePaired } from "./paired.ts";
import { Screen } from "./Screen.tsx";
import { startServiceWorker } from "./serviceWorker.ts";
import "./layout.css";
import "./touch.css";

async function start(): Promise<void> {
  watchForLinks();
  claimDevice();
  const { computers } = usePaired.getState();
  if (computers.length === 0) await checkAccount();
  for (const computer of computers) await showComputer(computer);
  followHistory();
  wire(native);
  avoidKeyboard();
  startServiceWorker();
}

const element = document.getElementById("root");
if (!element) throw new Error("index.html has no #root");
const root = createRoot(element);
start().then(
  () =>
    root.render(
      <NativeContext value={native}>
        <Phone />
      </NativeContext>,
    ),
  (error: unknown) =>
    root.render(
      <Screen title="Horon cannot start here">
        <p>It needs https, and a browser that lets this site store data.</p>
        <Failure error={error} onRetry={() => location.reload()} />
      </Screen>,
    ),
);

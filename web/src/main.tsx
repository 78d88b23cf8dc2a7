// The entry point of the desktop window's page: the app, on this computer and on the others that it knows.

import "./ui/index.css";
import { MonitorSmartphone } from "lucide-react";
import { lazy } from "react";
import { createRoot } from "react-dom/client";
import { App } from "./app/App.tsx";
import { addComputer } from "./app/computers.ts";
import { connect } from "./app/connect.ts";
import { wire } from "./app/wiring.ts";
import { restoreComputers } from "./computers/known.ts";
import { NativeContext } from "./native/context.ts";
import { native } from "./native/tauri.ts";
import { homeFolder, transportTo } from "./native/transport.ts";
import { LOCAL } from "./state/computers.ts";

const Content = lazy(() => import("./computers/Computers.tsx"));
const keywords = "ssh remote phone pair devices account sign in";
const SECTIONS = [{ value: "computers", label: "Computers", icon: MonitorSmartphone, keywords, Content }];

const root = document.getElementById("root");
if (!root) throw new Error("index.html has no #root");
const transport = transportTo(null);
const local = connect({ id: LOCAL, name: "This computer", kind: "local", transport, home: homeFolder() });
addComputer(local);
restoreComputers(local.connection, transport, native.ssh);
wire(native);
createRoot(root).render(
  <NativeContext value={native}>
    <App sections={SECTIONS} />
  </NativeContext>,
);

import "./ui/index.css";
import { createRoot } from "react-dom/client";
import { App } from "./app/App.tsx";
import { addComputer } from "./app/computers.ts";
import { connect } from "./app/connect.ts";
import { wire } from "./app/wiring.ts";
import { NativeContext } from "./native/context.ts";
import { native } from "./native/tauri.ts";
import { homeFolder, transport } from "./native/transport.ts";
import { LOCAL } from "./state/computers.ts";

const root = document.getElementById("root");
if (!root) throw new Error("index.html has no #root");
addComputer(connect({ id: LOCAL, name: "This computer", kind: "local", transport, home: homeFolder() }));
wire(native);
createRoot(root).render(
  <NativeContext value={native}>
    <App />
  </NativeContext>,
);

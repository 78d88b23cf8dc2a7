import "./ui/index.css";
import { createRoot } from "react-dom/client";
import { App } from "./app/App.tsx";
import { connect } from "./app/connect.ts";
import { wire } from "./app/wiring.ts";
import { NativeContext } from "./native/context.ts";
import { native } from "./native/tauri.ts";
import { homeFolder, transport } from "./native/transport.ts";
import { ConnectionContext } from "./state/connection.ts";

const root = document.getElementById("root");
if (!root) throw new Error("index.html has no #root");
const connection = connect(transport, homeFolder());
wire(connection, native);
createRoot(root).render(
  <NativeContext value={native}>
    <ConnectionContext value={connection}>
      <App />
    </ConnectionContext>
  </NativeContext>,
);

import "./ui/index.css";
import { createRoot } from "react-dom/client";
import { App } from "./app/App.tsx";
import { wire } from "./app/wiring.ts";

const root = document.getElementById("root");
if (!root) throw new Error("index.html has no #root");
wire();
createRoot(root).render(<App />);

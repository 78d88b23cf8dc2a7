// The site's entry. Each page is a load of its own, so the path alone says what to draw.

import "./site.css";
import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { createRoot } from "react-dom/client";
import logo from "../../../icons/icon.svg";
import { Device } from "./Device.tsx";
import { Dashboard } from "./dashboard/Dashboard.tsx";
import { Reset } from "./Reset.tsx";
import { SignIn } from "./SignIn.tsx";
import { SignUp } from "./SignUp.tsx";

const PAGES: Record<string, () => ReactNode> = {
  "/sign-in": SignIn,
  "/sign-up": SignUp,
  "/reset": Reset,
  "/device": Device,
};

const root = document.getElementById("root");
if (!root) throw new Error("index.html has no #root");
const Page = PAGES[location.pathname] ?? Dashboard;
const queries = new QueryClient({ defaultOptions: { queries: { retry: false, networkMode: "always" } } });
// A mail's link that is opened in the tab that waits for it may differ only after the #, which loads nothing by itself.
addEventListener("hashchange", () => location.reload());
createRoot(root).render(
  <QueryClientProvider client={queries}>
    <header className="masthead">
      <h1>
        <a href="/">
          <img src={logo} alt="" />
          Horon
        </a>
      </h1>
    </header>
    <main>
      <Page />
    </main>
  </QueryClientProvider>,
);

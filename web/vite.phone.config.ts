// Builds the phone's page, which the account's origin serves at /app/, and its service worker.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { mergeConfig, type Plugin, type Rolldown } from "vite";
import desktop from "./vite.config.ts";

const root = `${import.meta.dirname}/phone`;

/** What writing to a session needs, beside the entry point. All else is kept once it has been used. */
const OFFLINE = /\/(Conversation|Queue)\.tsx$/;
const OFFLINE_ASSETS = /\.(css|svg)$|inter-latin-wght-normal/;

/** The manifest and the service worker name these, so their names carry no hash. */
const ICONS = { "icon-256.png": "128x128@2x.png", "icon-512.png": "icon.png", "icon-full.png": "full.png" };

const icons: Plugin = {
  name: "icons",
  buildStart() {
    for (const [fileName, name] of Object.entries(ICONS)) {
      this.emitFile({ type: "asset", fileName, source: readFileSync(`${root}/../../icons/${name}`) });
    }
  },
};

/** Tells the service worker which files to keep. */
const shell: Plugin = {
  name: "shell",
  enforce: "post",
  generateBundle(_options, bundle) {
    const chunks = Object.values(bundle).filter((file): file is Rolldown.OutputChunk => file.type === "chunk");
    const worker = chunks.find(({ fileName }) => fileName === "sw.js");
    if (!worker) throw new Error("The service worker was not built.");
    const first = chunks.filter(
      (chunk) => (chunk.isEntry && chunk !== worker) || OFFLINE.test(chunk.facadeModuleId ?? ""),
    );
    const files = new Set(first.map(({ fileName }) => fileName));
    for (const name of files)
      for (const other of chunks.find((chunk) => chunk.fileName === name)?.imports ?? []) files.add(other);
    for (const name of Object.keys(bundle)) if (OFFLINE_ASSETS.test(name)) files.add(name);
    const version = createHash("sha256").update(Object.keys(bundle).sort().join()).digest("hex").slice(0, 12);
    worker.code = `const SHELL = ${JSON.stringify({ version, files: [...files] })};\n${worker.code}`;
  },
};

export default mergeConfig(desktop, {
  root,
  base: "/app/",
  plugins: [icons, shell],
  build: {
    outDir: "../dist-phone",
    emptyOutDir: true,
    // A test measures what the first screen loads, compressed.
    chunkSizeWarningLimit: 700,
    rolldownOptions: {
      input: { page: `${root}/index.html`, sw: `${root}/sw.ts` },
      output: { entryFileNames: ({ name }: { name: string }) => (name === "sw" ? "sw.js" : "assets/[name]-[hash].js") },
    },
  },
});

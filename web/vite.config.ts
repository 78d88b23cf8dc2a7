import { defineConfig, type Plugin } from "vite";

/** The folders of the panes and dialogs that neither a first keystroke nor a conversation needs. */
const ON_DEMAND =
  /\/src\/(aside|attempts|changes|commit|computers|conflicts|files|import|jobs|publishing|sent|settings|setup|terminal|usage|worktrees)\/[^/]+\.css$/;
const PREFIX = "\0styles:";
const SUFFIX = ".js";

/** Puts their CSS into their own chunks, as text. It then applies before they are drawn, and no style sheet loads. */
const stylesOnDemand: Plugin = {
  name: "styles-on-demand",
  apply: "build",
  enforce: "pre",
  async resolveId(source, importer) {
    const file = source.endsWith(".css") ? (await this.resolve(source, importer))?.id : undefined;
    return file && ON_DEMAND.test(file) ? PREFIX + file + SUFFIX : undefined;
  },
  load(id) {
    if (!id.startsWith(PREFIX)) return undefined;
    const file = id.slice(PREFIX.length, -SUFFIX.length);
    return `import textContent from ${JSON.stringify(`${file}?inline`)};
      document.head.append(Object.assign(document.createElement("style"), { textContent }));`;
  },
};

export default defineConfig({
  resolve: { tsconfigPaths: true },
  plugins: [stylesOnDemand],
  build: {
    target: ["safari16.4", "chrome111"],
    // The content security policy takes no fonts from data: addresses.
    assetsInlineLimit: 0,
    // While a style sheet loads, WebKit lays out no new element. The conversation's list would keep that height of 0.
    cssCodeSplit: false,
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
});

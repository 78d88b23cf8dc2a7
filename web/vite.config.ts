import { defineConfig } from "vite";

export default defineConfig({
  resolve: { tsconfigPaths: true },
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

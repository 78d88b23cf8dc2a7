// The site is built as the window's page is, from the same controls and the same packages.

export { default } from "../../web/vite.config.ts";

// Reads addresses and hosts.

/** Undefined if the text is no absolute URL. The oldest browsers that the page supports lack `URL.canParse` and `URL.parse`. */
export function parseUrl(text: string): URL | undefined {
  try {
    return new URL(text);
  } catch {
    return undefined;
  }
}

/** The host and port of a URL. Any other text stays as it is. */
export function hostOf(url: string): string {
  return parseUrl(url)?.host ?? url;
}

/** Whether a host, with or without a port, is this computer. */
export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/i.test(host);
}

/** The address, if it is one that may be opened: absolute, and http, https or mailto. */
export function safeAddress(href: string): string | undefined {
  const url = parseUrl(href);
  return url && ["http:", "https:", "mailto:"].includes(url.protocol) ? url.href : undefined;
}

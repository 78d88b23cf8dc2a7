// Numbers and times as the window words them.

// `toLocaleString` and its kin build a formatter on every call, which is slow and takes memory outside the heap.
const numberFormats = new Map<string, Intl.NumberFormat>();
const dateFormats = new Map<string, Intl.DateTimeFormat>();

/** "1,234.5". */
export function formatNumber(amount: number, options: Intl.NumberFormatOptions = {}): string {
  return kept(numberFormats, JSON.stringify(options), () => new Intl.NumberFormat("en", options)).format(amount);
}

export function formatBytes(bytes: number): string {
  return bytes < 1000 ? `${bytes} B` : scaled(bytes, [" kB", " MB", " GB", " TB"]);
}

export function formatTokens(tokens: number): string {
  return tokens < 1000 ? String(tokens) : scaled(tokens, ["k", "M", "B"]);
}

export function formatDuration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  if (seconds < 60) return `${seconds} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** The time of day for today, else the date. Unlike "5 minutes ago", it stays true without a timer. */
export function formatWhen(time: number, now = new Date()): string {
  const date = new Date(time);
  if (date.toDateString() === now.toDateString()) return formatDate(date, { timeStyle: "short" });
  const year = date.getFullYear() === now.getFullYear() ? undefined : "numeric";
  return formatDate(date, { month: "short", day: "numeric", year });
}

/** "1 file", "2 files". */
export function count(amount: number, one: string, many = `${one}s`): string {
  return `${formatNumber(amount)} ${amount === 1 ? one : many}`;
}

/** "a, b, c and 4 more". */
export function nameSome(names: string[], most = 3): string {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}

/** "2 files and git's state". Among the paths of a restore, a git folder stands for all that changed in it. */
export function describeRestored(paths: string[], unlisted = 0): string {
  const files = paths.filter((path) => !/[/\\]\.git$/.test(path)).length;
  if (files === paths.length) return count(files + unlisted, "file");
  return files > 0 ? `${count(files + unlisted, "file")} and git's state` : "git's state";
}

function formatDate(date: Date, options: Intl.DateTimeFormatOptions): string {
  // A formatter keeps the time zone in which it was built, and a laptop does not.
  const key = JSON.stringify([options, date.getTimezoneOffset()]);
  return kept(dateFormats, key, () => new Intl.DateTimeFormat(undefined, options)).format(date);
}

function kept<Format>(formats: Map<string, Format>, key: string, build: () => Format): Format {
  const format = formats.get(key) ?? build();
  formats.set(key, format);
  return format;
}

function scaled(amount: number, units: string[]): string {
  let value = amount / 1000;
  let unit = 0;
  for (; value >= 999.5 && unit < units.length - 1; unit++) value /= 1000;
  return `${value < 10 ? Number(value.toFixed(1)) : Math.round(value)}${units[unit]}`;
}

// Names a program by its User-Agent, well enough to tell one's own sessions apart.

type Names = [pattern: RegExp, name: string][];

// Most agents also name those that follow them here, so the order matters.
const PROGRAMS: Names = [
  [/^horon/i, "Horon"],
  [/Edg\w*\//, "Edge"],
  [/Firefox|FxiOS/, "Firefox"],
  [/Chrome|CriOS/, "Chrome"],
  [/Safari/, "Safari"],
];
const SYSTEMS: Names = [
  [/iPhone|iPad|\bios\b/i, "iOS"],
  [/Android/i, "Android"],
  [/Mac ?OS/i, "macOS"],
  [/Windows/i, "Windows"],
  [/Linux/i, "Linux"],
];

export function describeClient(agent: string): string {
  const program = find(PROGRAMS, agent) ?? (agent.slice(0, 40) || "An unnamed program");
  const system = find(SYSTEMS, agent);
  return system ? `${program} on ${system}` : program;
}

export function describePlatform(platform: string): string {
  return find(SYSTEMS, platform) ?? platform;
}

function find(names: Names, text: string): string | undefined {
  return names.find(([pattern]) => pattern.test(text))?.[1];
}

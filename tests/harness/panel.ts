// A desktop's panel, as far as the bus shows it: it hosts a tray icon, reads and clicks its menu, and takes
// notifications.

import { Message, type MessageBus, MessageFlag, sessionBus, Variant } from "@particle/dbus-next";
import { startBus } from "./desktop.ts";
import type { Installation } from "./installation.ts";
import { until } from "./until.ts";

const WATCHER = "org.kde.StatusNotifierWatcher";
const NOTIFICATIONS = "org.freedesktop.Notifications";
const ITEM = { path: "/StatusNotifierItem", interface: "org.kde.StatusNotifierItem" };
const MENU = { path: "/MenuBar", interface: "com.canonical.dbusmenu" };

type Layout = [id: number, properties: Record<string, Variant | undefined>, children: Variant<Layout>[]];

export interface Notification {
  title: string;
  body: string;
}

export class Panel {
  readonly notifications: Notification[] = [];
  readonly #bus: MessageBus;
  /** The bus name of the tray icon's owner. */
  #item: string | undefined;

  private constructor(bus: MessageBus) {
    this.#bus = bus;
  }

  /** It ends with the installation's bus. */
  static async start(horon: Installation): Promise<Panel> {
    const bus = sessionBus({ busAddress: await startBus(horon) }).on("error", () => {});
    const panel = new Panel(bus);
    bus.addMethodHandler((message: Message) => {
      const answer = panel.#answer(message);
      if (answer) bus.send(Message.newMethodReturn(message, ...answer));
      return Boolean(answer);
    });
    for (const name of [WATCHER, NOTIFICATIONS]) await bus.requestName(name, 0);
    return panel;
  }

  /** The labels in the tray icon's menu as a panel draws them, without separators. It waits for the icon. */
  async menu(): Promise<string[]> {
    return (await this.#items()).map(({ label }) => label);
  }

  /** Waits for an item in the menu, and clicks it. It expects no reply, as an app that quits may not send one. */
  async choose(label: string): Promise<void> {
    const { id } = await until(`"${label}" in the tray`, async () =>
      (await this.#items()).find((it) => it.label === label),
    );
    const body = [id, "clicked", new Variant("i", 0), 0];
    await this.#call({ ...MENU, member: "Event", signature: "isvu", body, flags: MessageFlag.NO_REPLY_EXPECTED });
  }

  async clickIcon(): Promise<void> {
    await this.#call({ ...ITEM, member: "Activate", signature: "ii", body: [0, 0] });
  }

  clickNotification(index: number): void {
    const body = [index + 1, "default"];
    this.#bus.send(Message.newSignal("/org/freedesktop/Notifications", NOTIFICATIONS, "ActionInvoked", "us", body));
  }

  async #items(): Promise<{ id: number; label: string }[]> {
    const [, root] = await this.#call({ ...MENU, member: "GetLayout", signature: "iias", body: [0, -1, []] });
    return (root as Layout)[2].flatMap(({ value: [id, { label }] }) =>
      // An underscore marks a shortcut, and two stand for one.
      label ? [{ id, label: String(label.value).replace(/_(.)/g, "$1") }] : [],
    );
  }

  async #call(message: Omit<ConstructorParameters<typeof Message>[0], "destination">): Promise<unknown[]> {
    const destination = await until("the tray icon", () => this.#item);
    return (await this.#bus.call(new Message({ ...message, destination })))?.body ?? [];
  }

  #answer({ member, sender, body }: Message): [signature: string, body: unknown[]] | undefined {
    switch (member) {
      case "RegisterStatusNotifierItem":
        this.#item = sender;
        return ["", []];
      case "Get":
        return body[1] === "IsStatusNotifierHostRegistered" ? ["v", [new Variant("b", true)]] : undefined;
      case "GetAll":
        return ["a{sv}", [{ IsStatusNotifierHostRegistered: new Variant("b", true) }]];
      case "GetCapabilities":
        return ["as", [["actions", "body"]]];
      case "GetServerInformation":
        return ["ssss", ["panel", "tests", "1", "1.2"]];
      case "Notify":
        return ["u", [this.notifications.push({ title: body[3], body: body[4] })]];
      default:
        return undefined;
    }
  }
}

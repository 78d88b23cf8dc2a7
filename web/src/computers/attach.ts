// The way to a computer that this one has paired with. The daemon here holds the keys and the relay's connection, and
// turns a connection to itself into one to that computer.

import { type ErrorCode, HoronError, type Transport } from "@horon/sdk";

interface Answer {
  id?: string;
  error?: { message: string; data?: { code: ErrorCode } };
}

/** `local` leads to this computer's daemon, to which the shell has already said `hello`. */
export function attachedTransport(local: Transport, computer: string): Transport {
  return {
    async open(receiver) {
      let attached = false;
      let settle = (_failure?: HoronError) => {};
      const answered = new Promise<HoronError | undefined>((resolve) => {
        settle = resolve;
      });
      const line = (line: string) => {
        if (attached) return receiver.line(line);
        const { id, error }: Answer = JSON.parse(line);
        if (id !== "attach") return;
        attached = !error;
        settle(error && new HoronError(error.data?.code ?? "internal", error.message));
      };
      const closed = () => {
        if (attached) receiver.closed();
        else settle(new HoronError("disconnected", "The connection to this computer's daemon broke."));
      };
      // Only this computer's own client starts its daemon, or one that was stopped on purpose would not stay so.
      const connection = await local.open({ line, closed }, { launch: false });
      connection.send(JSON.stringify({ jsonrpc: "2.0", id: "attach", method: "remote.attach", params: { computer } }));
      const failure = await answered;
      if (!failure) return connection;
      connection.close();
      throw failure;
    },
  };
}

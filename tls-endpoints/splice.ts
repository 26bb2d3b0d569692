import { connect, type Socket } from "node:net";

export interface Address {
  host: string;
  port: number;
}

/** Joins a client to a server, sending `first` ahead of the client's further bytes. */
export function splice(client: Socket, target: Address, first: Buffer): Socket {
  const server = connect({ ...target, noDelay: true });
  server.write(first);
  client.pipe(server).pipe(client);
  server.on("error", () => client.destroy());
  // A client that never hangs up would otherwise keep its half open for good.
  server.on("close", () => client.destroySoon());
  client.on("close", () => server.destroy());
  return server;
}

/** Version 1 of the PROXY protocol, which tells the next server who the client is. */
export function proxyHeader({
  remoteAddress = "",
  remotePort,
  localAddress = "",
  localPort,
}: Socket): Buffer {
  const [source, destination] = [remoteAddress, localAddress].map((address) =>
    address.replace(/^::ffff:|%.*/g, ""),
  );
  const family = source?.includes(":") ? "TCP6" : "TCP4";
  return Buffer.from(`PROXY ${family} ${source} ${destination} ${remotePort} ${localPort}\r\n`);
}

// `server.listen(0, host)` looks the host up first, so its port is known only later. This is the step after the look-up.
import type { AddressInfo, Server } from 'node:net'

type Binding = { _listen2(address: string, port: number, family: 4): void }

/** Makes a server listen on a free port of 127.0.0.1, and gives that port at once. */
export function listenAtOnce(server: Server): number {
  ;(server as unknown as Binding)._listen2('127.0.0.1', 0, 4)
  const address = server.address() as AddressInfo | null
  if (!address) throw new Error('No port of 127.0.0.1 could be opened.')
  return address.port
}

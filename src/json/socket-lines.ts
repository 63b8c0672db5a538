// Messages between the processes of a run, as one line of JSON each.
import type { Socket } from 'node:net'

/** Calls `handle` with each message that arrives. */
export function onMessages<Message>(socket: Socket, handle: (message: Message) => void): void {
  let rest = ''
  socket.setEncoding('utf8').on('data', (text: string) => {
    const lines = text.split('\n')
    lines[0] = rest + lines[0]
    rest = lines.pop() ?? ''
    for (const line of lines) handle(JSON.parse(line))
  })
}

/** Sends a message, if the other end is still there. */
export function sendMessage(socket: Socket | undefined, message: object): void {
  if (socket?.writable) socket.write(`${JSON.stringify(message)}\n`)
}

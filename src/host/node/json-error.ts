// V8 says where and why `JSON.parse` failed only in the words of its error.

/** What an error of `JSON.parse` says. `isCut` means that the text ended too early. Not every error has a position. */
export function jsonFault(error: unknown): { position: number | undefined; reason: string; isCut: boolean } {
  const { message } = error as SyntaxError
  const [, reason = message, at] = /^(.*?)(?: in JSON)? at position (\d+)/s.exec(message) ?? []
  return { position: at === undefined ? at : Number(at), reason, isCut: reason.includes('end of JSON') }
}

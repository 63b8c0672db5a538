import { printable } from './format.js'

function quoted(word: string): string {
  if (/^[\w./:-][\w./:=-]*$/.test(word)) return word
  if (printable(word) === word && !/[\n\t]/.test(word)) return `'${word.replaceAll("'", `'\\''`)}'`
  // A terminal acts on a pasted control character, whatever quotes are around it.
  const bytes = (char: string): string =>
    Array.from(new TextEncoder().encode(char), (byte) => `\\x${byte.toString(16).padStart(2, '0')}`).join('')
  return `$'${word.replace(/[^\w ./:=-]/gu, bytes)}'`
}

/** A command for bash or zsh in which each word stays one word, and stays text. */
export function shellCommand(words: readonly string[]): string {
  return words.map(quoted).join(' ')
}

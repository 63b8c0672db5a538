/** The start of the ids of a file's cases: its path from the root, without `.eval.test.ts`. */
export function fileStem(file: string): string {
  return file.replace(/(?:\.eval)?(?:\.test)?\.[cm]?[jt]sx?$/, '')
}

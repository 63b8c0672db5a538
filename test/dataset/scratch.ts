import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { afterAll } from 'vitest'
import { dataset } from '../../src/dataset/dataset.js'
import { isUserError } from '../../src/errors/user-error.js'

const root = realpathSync(mkdtempSync(join(tmpdir(), 'runrecord-dataset-')))
afterAll(() => rmSync(root, { recursive: true, force: true }))

/** A new folder that holds `files`. */
export function folder(files) {
  const dir = mkdtempSync(join(root, 'd'))
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true })
    writeFileSync(join(dir, name), content)
  }
  return dir
}

export const file = (name, content) => join(folder({ [name]: content }), name)
export const load = (name, content, schema) => dataset(file(name, content), { schema })
export const rows = (name, content, schema) => load(name, content, schema).cases.map(({ row }) => row)

/** The message of the `UserError` that `action` throws, without the scratch folder. */
export function refusal(action) {
  try {
    action()
  } catch (error) {
    if (!isUserError(error)) throw error
    return error.message.replaceAll(root, '').replace(/[\\/]d\w{6}[\\/]?/g, '')
  }
  throw new Error('Nothing was refused.')
}

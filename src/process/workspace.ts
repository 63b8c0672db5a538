import fs from 'node:fs'
import { dirname, isAbsolute, join, posix, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Attempt } from '../attempt/attempt.js'
import { currentFile, projectRoot } from '../attempt/eval-file.js'
import { UserError } from '../errors/user-error.js'
import { checkOptions } from '../options/check.js'
import { listOf, STRING } from '../options/rules.js'
import { isInside } from '../paths/paths.js'
import type { RecordedFile } from '../record/schema.js'
import { codeOf, writeFailure } from '../store/files.js'
import { portablePath } from '../store/folders.js'
import { COLLECTED, IN_ATTEMPT } from '../store/layout.js'
import { copyIn } from '../store/write.js'
import { isUnchanged, textBefore, textNow, unifiedDiff } from './changes.js'
import { copyFixture, type Original } from './fixture-copy.js'
import { commitFixture, ignoredBy, initRepository } from './git.js'
import { scratchFolder } from './scratch.js'
import { addEvidence } from './step-record.js'
import { entriesUnder } from './tree-files.js'
import { TurnFiles } from './turn-files.js'

/** The options of `run.workspace`. */
export interface WorkspaceOptions {
  /** Files and folders of the workspace to collect as artifacts, in place of the plugin's `outputs`. */
  outputs?: readonly string[]
}

/** What agents' harnesses keep at the top of a workspace. */
const SCAFFOLDING = /^(?:\.work|\.staged-plugins|subagents|hooks)\//

function findFixture(given: string | URL): string {
  const path = given instanceof URL ? fileURLToPath(given) : given
  if (typeof path !== 'string' || path === '')
    throw new UserError("run.workspace() takes a folder: run.workspace('fixture').")
  const file = currentFile()
  const tried = [...new Set([...(file ? [dirname(file)] : []), projectRoot()].map((base) => resolve(base, path)))]
  const found = tried.find((one) => fs.existsSync(one) && fs.statSync(one).isDirectory())
  if (!found) throw new UserError(`run.workspace() found no folder at ${tried.join(' or ')}. Check the path.`)
  return fs.realpathSync(found)
}

function readOutputs(options: WorkspaceOptions, usual: string[]): string[] {
  checkOptions('run.workspace()', options, { outputs: listOf(STRING, "an array, such as ['out']") })
  return (options.outputs ?? usual).map((given) => {
    const path = posix.normalize(given).replace(/(?<=.)\/$/, '')
    if (!isAbsolute(path) && !/^\.\.(?:\/|$)|\*/.test(path)) return path
    throw new UserError(
      `outputs: ${JSON.stringify(given)} is not a file or folder inside the workspace, such as "out".`,
    )
  })
}

/** An isolated copy of a fixture, and what an agent has made of it. */
export class Workspace {
  readonly dir: string
  readonly fixture: string
  readonly turns: TurnFiles
  readonly #attempt: Attempt
  readonly #outputs: string[]
  readonly #originals: Map<string, Original>
  /** A repository that holds only the fixture's `.gitignore` files, if it has any. */
  #rules: string | undefined

  static async create(attempt: Attempt, fixture: string | URL, options: WorkspaceOptions = {}): Promise<Workspace> {
    const workspace = new Workspace(attempt, findFixture(fixture), readOutputs(options, attempt.plan.outputs))
    await Promise.all([commitFixture(workspace.dir), workspace.#rules && initRepository(workspace.#rules)])
    return workspace
  }

  private constructor(attempt: Attempt, fixture: string, outputs: string[]) {
    const scratch = scratchFolder(attempt)
    this.dir = join(scratch, 'workspace')
    this.fixture = fixture
    this.#attempt = attempt
    this.#outputs = outputs
    this.turns = new TurnFiles(attempt)
    fs.mkdirSync(this.dir)
    this.#originals = copyFixture(attempt, fixture, this.dir)
    for (const [path, { link }] of this.#originals) {
      if (posix.basename(path) !== '.gitignore' || link !== undefined) continue
      this.#rules = join(scratch, 'rules')
      fs.cpSync(join(this.dir, path), join(this.#rules, path))
    }
  }

  /** Copies the artifacts and the edited files, as they are now, into the attempt's folder. */
  collect(): void {
    const attempt = this.#attempt
    if (attempt.closed) return
    for (const kind of COLLECTED) fs.rmSync(join(attempt.folder, kind), { recursive: true, force: true })
    const unreadable = (path: string, error: unknown): void =>
      attempt.warn(`${path} in the workspace cannot be read (${codeOf(error)}), so it was not collected.`)
    const files = new Map([...entriesUnder(this.dir, unreadable)].filter(([, stats]) => !stats.isDirectory()))
    const each = (paths: Iterable<string>, read: (path: string) => RecordedFile | undefined): RecordedFile[] =>
      [...paths].flatMap((path) => {
        try {
          return read(path) ?? []
        } catch (error) {
          if (codeOf(error) === 'ENOSPC' || codeOf(error) === 'EDQUOT') throw writeFailure(attempt.folder, error)
          unreadable(path, error)
          return []
        }
      })

    const artifacts = each(files.keys(), (path) => this.#artifact(path))
    const collected = new Set(artifacts.map(({ path }) => path))
    const added = [...files.keys()].filter((path) => !this.#originals.has(path) && !collected.has(path))
    const ignored = this.#rules ? ignoredBy(this.#rules, added) : new Set()
    const paths = [...this.#originals.keys(), ...added].filter((path) => !SCAFFOLDING.test(path) && !ignored.has(path))
    attempt.set({ artifacts, modified_files: each(paths.sort(), (path) => this.#edit(path, files.get(path))) })
    addEvidence(attempt, ['files'])
    this.turns.refresh()
  }

  #artifact(path: string): RecordedFile | undefined {
    const output = this.#outputs.find((one) =>
      one === '.' ? !SCAFFOLDING.test(path) : `${path}/`.startsWith(`${one}/`),
    )
    if (output === undefined) return undefined
    const real = fs.realpathSync(join(this.dir, path))
    if (!isInside(this.dir, real)) {
      this.#attempt.warn(`The link ${path} leads out of the workspace, so it was not collected.`)
      return undefined
    }
    const stats = fs.statSync(real)
    if (!stats.isFile()) return undefined
    return {
      path,
      stored: this.#store(IN_ATTEMPT.artifacts, path, real),
      bytes: stats.size,
      output,
      change: null,
      diff: null,
    }
  }

  #edit(path: string, stats: fs.Stats | undefined): RecordedFile | undefined {
    const [original, file] = [this.#originals.get(path), join(this.dir, path)]
    if (original && stats && isUnchanged(original, file, stats)) return undefined
    const [before, after] = [original && textBefore(original, this.fixture, path), stats && textNow(file, stats)]
    return {
      path,
      stored: stats?.isFile() ? this.#store(IN_ATTEMPT.modified, path, file) : null,
      bytes: stats?.size ?? null,
      output: null,
      change: original ? (stats ? 'modified' : 'deleted') : 'added',
      diff: before === null || after === null ? null : unifiedDiff(path, before, after),
    }
  }

  #store(kind: string, path: string, from: string): string {
    const stored = `${kind}/${portablePath(path)}`
    copyIn(from, join(this.#attempt.folder, stored))
    return stored
  }
}

import { sha256 } from '../json/hash.js'
import { holdsAgentFiles, IN_RUN, isLaterAttempt } from './layout.js'

/** A case's folder holds such files itself, and so no nested case may have such a name. */
const OWN_FILE = /\.(?:json|jsonl|txt|log|raw|gz|tmp|yaml)$/
const WINDOWS_DEVICE = /^(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)/
// Lower case only, since many file systems ignore case.
const PLAIN = /^[a-z0-9_](?:[a-z0-9_.-]{0,62}[a-z0-9_-])?$/

function encode(name: string): string {
  const slug = name
    .toLowerCase()
    .replace(/[^a-z0-9_]+/g, '-')
    .slice(0, 48)
    .replace(/^-|-$/g, '')
  // JSON keeps lone surrogates apart, which UTF-8 would not.
  return `${slug}~${sha256(JSON.stringify(name)).slice(0, 10)}`
}

// Each case is asked about several times in a row.
let last: { caseId: string; folder: string } | undefined

/** A safe folder for any case id, from the run's root. Distinct ids give distinct folders. */
export function caseFolder(caseId: string): string {
  if (caseId !== last?.caseId) last = { caseId, folder: folderOf(caseId) }
  return last.folder
}

function folderOf(caseId: string): string {
  const isPlain = (name: string, depth: number): boolean =>
    PLAIN.test(name) &&
    !WINDOWS_DEVICE.test(name) &&
    (depth === 0 || !(holdsAgentFiles(name) || isLaterAttempt(name) || OWN_FILE.test(name)))
  const path = caseId
    .split('/')
    .map((name, depth) => (isPlain(name, depth) ? name : encode(name)))
    .join('/')
  return `${IN_RUN.cases}/${path.length > 160 ? encode(caseId) : path}`
}

/** The folder of one attempt, from the run's root. A case's first attempt has the case's own folder. */
export function attemptFolder(of: { case_id: string; trial: number; attempt: number }): string {
  return `${caseFolder(of.case_id)}${of.trial > 1 ? `/trial-${of.trial}` : ''}${of.attempt > 1 ? `/attempt-${of.attempt}` : ''}`
}

/**
 * The path under which an agent's file is stored. GitHub's `upload-artifact` refuses a whole upload over one name that
 * Windows cannot hold, so such a name becomes a slug with a hash.
 */
export function portablePath(path: string): string {
  const portable = (name: string): string =>
    /["*:<>?|\\\r\n]/.test(name) ? encode(name) + (/\.\w{1,8}$/.exec(name)?.[0] ?? '') : name
  return path.split('/').map(portable).join('/')
}

/** Whether a run id or eval name can be one folder's name on any system. */
export function isSafeName(name: string): boolean {
  return /^[A-Za-z0-9_](?:[\w.+-]{0,126}[\w+-])?$/.test(name) && !WINDOWS_DEVICE.test(name.toLowerCase())
}

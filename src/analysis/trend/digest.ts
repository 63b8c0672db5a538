// What the trend needs from a run's items. A finished run never changes, so this is worked out once and kept.

import { statSync } from 'node:fs'
import { join } from 'node:path'
import { sha256 } from '../../json/hash.js'
import { isObject } from '../../json/raw.js'
import { cacheEntry } from '../../store/cache.js'
import { IN_RUN, IN_RUNS } from '../../store/layout.js'
import { rowsOf } from '../../store/lines.js'
import type { RunReader } from '../../store/open-run.js'
import { readPromptText } from '../../store/prompt-texts.js'
import type { Item } from '../../store/schema.js'
import { TEST_GRADER } from '../../store/verdicts.js'
import { type Vocabulary, vocabularyOf, vocabularyShare } from '../vocabulary.js'
import type { Setting } from './types.js'

/** Raise it when a digest is worked out differently, so that kept ones are made again. */
const DIGEST_VERSION = 4
/** A system prompt that holds the case's input gives one value a case. */
const MOST_VALUES = 20
/** Counting words costs more than all the rest, so a larger file has every second, third, … output counted. */
const COUNTED_BYTES = 1 << 20

/** A hash or name, and how to show it. A judge's served model is apart, since it can be unknown. */
export type TrendInputs = [value: string, label: string, model?: string | null]

/** A run's outputs measured, and for each setting the values in use. */
export interface Digest {
  output_length: number | null
  rubric_vocabulary: number | null
  settings: Record<Setting, TrendInputs[]>
  /** The judges' `grader_sha256`, by which rationales name them. */
  judge_hashes: string[]
}

function settingsOf({ grader, generator, judge, dataset_version, served_models, grader_sha256 }: Item) {
  const short = (hash: string): string => hash.slice(0, 8)
  const found: [Setting, ...TrendInputs][] = []
  if (grader === TEST_GRADER) {
    const prompt = generator.prompt_sha256
    if (prompt) found.push(['prompt', prompt, `${generator.prompt_ref ?? 'system prompt'} ${short(prompt)}`])
    for (const model of [generator.model ?? [], served_models ?? []].flat()) found.push(['model', model, model])
    if (dataset_version) found.push(['dataset', dataset_version, short(dataset_version)])
  } else if (judge || grader_sha256) {
    const label = [grader, judge?.model, judge?.rubric_version, short(judge?.prompt_sha256 ?? grader_sha256 ?? '')]
    const value = [grader, judge?.prompt_sha256, judge?.temperature, grader_sha256]
    found.push(['judge', value.join(' '), label.filter(Boolean).join(' '), judge?.model])
  }
  return found
}

/** Whether a test's item has the settings of the one before it, as nearly all have. */
const isRepeat = ({ generator, dataset_version, served_models }: Item, last: Item | undefined): boolean =>
  generator.prompt_sha256 === last?.generator.prompt_sha256 &&
  generator.prompt_ref === last?.generator.prompt_ref &&
  generator.model === last?.generator.model &&
  dataset_version === last?.dataset_version &&
  String(served_models) === String(last?.served_models)

function digest(run: RunReader, size: number): Digest {
  const values = { prompt: new Map(), model: new Map(), judge: new Map(), dataset: new Map() }
  const vocabularies = new Map<string, Vocabulary | undefined>()
  const judgeHashes = new Set<string>()
  const [stride, seen] = [Math.ceil(size / COUNTED_BYTES), new Map<string, number>()]
  let [characters, outputs, shares, graded] = [0, 0, 0, 0]
  let lastTest: Item | undefined
  const isItem = (row: Record<string, unknown>): boolean => typeof row.grader === 'string' && isObject(row.generator)
  for (const item of rowsOf<Item>(join(run.dir, IN_RUN.items), isItem, () => {})) {
    if (item.injection_probe) continue
    const { grader, output_text: output } = item
    const settings = grader === TEST_GRADER && isRepeat(item, lastTest) ? [] : settingsOf(item)
    for (const [setting, ...used] of settings) values[setting].set(`${used[0]} ${used[2] ?? ''}`, used)
    if (grader === TEST_GRADER) {
      lastTest = item
      if (typeof output !== 'string') continue
      characters += output.length
      outputs++
      continue
    }
    if (item.grader_sha256) judgeHashes.add(item.grader_sha256)
    const rubric = item.judge?.prompt_sha256
    if (rubric && !vocabularies.has(rubric)) vocabularies.set(rubric, vocabularyOf(readPromptText(run.dir, rubric)))
    const vocabulary = rubric && vocabularies.get(rubric)
    if (!vocabulary) continue
    const count = seen.get(grader) ?? 0
    seen.set(grader, count + 1)
    if (count % stride !== 0 || typeof output !== 'string') continue
    shares += vocabularyShare(output, vocabulary)
    graded++
  }
  const settings = Object.entries(values).map(([setting, used]) => {
    const all: TrendInputs[] = [...used.keys()].sort().map((key) => used.get(key))
    const served = new Set(all.flatMap(([value, , model]) => (model ? value : [])))
    const sorted = all.filter(([value, , model]) => model || !served.has(value))
    const many = [sha256(sorted.map(([value, , model]) => value + (model ?? '')).join('\n')), `${sorted.length} values`]
    return [setting, sorted.length > MOST_VALUES ? [many] : sorted]
  })
  return {
    output_length: outputs === 0 ? null : characters / outputs,
    rubric_vocabulary: graded === 0 ? null : shares / graded,
    settings: Object.fromEntries(settings),
    judge_hashes: [...judgeHashes],
  }
}

/** A run's digest. That of a finished run is kept in the cache of `runsDir`. */
export function digestOf(run: RunReader, runsDir: string): Digest {
  const size = statSync(join(run.dir, IN_RUN.items), { throwIfNoEntry: false })?.size ?? 0
  const key = [DIGEST_VERSION, run.config.name, run.id, run.config.started_at, size]
  if (!run.result) return digest(run, size)
  const { value, keep } = cacheEntry<Digest>(join(runsDir, IN_RUNS.digests), key)
  return value ?? keep(digest(run, size))
}

import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { corpus, hasCorpus } from '../support/corpus.js'
import { makeProject } from '../support/project.js'

const wire = join(corpus, 'wire')
const files = hasCorpus ? readdirSync(wire, { recursive: true }).filter((name) => name.endsWith('.json')) : []

// Each recording is served twice: whole, and cut at seeded places, also inside characters and frames.
const CASES = `import { readFileSync } from 'node:fs'
import { test } from 'vitest-runrecord'
import { scriptedProvider } from 'vitest-runrecord/testing'

let seed = 1
function split(bytes) {
  const chunks = []
  for (let at = 0; at < bytes.length; ) {
    seed = (seed * 48271) % 2147483647
    chunks.push(bytes.subarray(at, (at += 1 + (seed % (chunks.length < 8 ? 9 : Math.ceil(bytes.length / 6))))))
  }
  return chunks
}
for (const file of ${JSON.stringify(files)}) for (const how of ['whole', 'split']) {
  test.concurrent(file + ' ' + how, async ({ expect }) => {
    for (const { request, response } of JSON.parse(readFileSync(${JSON.stringify(wire)} + '/' + file, 'utf8')).exchanges) {
      const bytes = response.body_base64 ? Buffer.from(response.body_base64, 'base64') : Buffer.from(response.body ?? '')
      const reply = { raw: how === 'whole' ? bytes : split(bytes), status: response.status, contentType: response.content_type ?? undefined }
      const provider = await scriptedProvider(() => reply)
      const { pathname, search } = new URL(request.url)
      const got = await fetch(provider.url + pathname + search, { method: request.method, body: request.body || undefined })
      expect(Buffer.from(await got.arrayBuffer()).equals(bytes)).toBe(true)
      await provider.close()
    }
  })
}
`

describe.skipIf(!hasCorpus)('recorded traffic through a real run', () => {
  let records
  beforeAll(async () => {
    const project = makeProject({ 'wire.eval.test.ts': CASES })
    const { exitCode, all } = await project.evals()
    expect(exitCode, all).toBe(0)
    records = project.records()
  })

  test.for(files)('%s', (file) => {
    const { exchanges } = JSON.parse(readFileSync(join(wire, file), 'utf8'))
    for (const how of ['whole', 'split']) {
      const { llm_calls, tool_calls } = records[`wire/${file} ${how}`]
      if (file.startsWith('other')) expect(llm_calls).toEqual([])
      const answered = llm_calls.flatMap((call, index) => {
        const own = tool_calls.filter((tool) => tool.llm_call === index && tool.answered_by !== 'provider')
        return call.error === null
          ? { ...call, tool_calls: own.map(({ call_id, name, arguments_raw }) => ({ call_id, name, arguments_raw })) }
          : []
      })
      expect(answered).toMatchObject(exchanges.flatMap(({ expected }) => expected ?? []))
    }
  })
})

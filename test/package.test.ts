// The package as users get it: from a tarball and from git, into a project outside the checkout.
import { cpSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { execa } from 'execa'
import { describe, expect, inject, test } from 'vitest'
import { cleanEnv, configWith, repo } from './support/project.js'

const vitestVersion = createRequire(import.meta.url)('vitest/package.json').version
const required = !!process.env.RUNRECORD_REQUIRE_ALL
if (!required)
  console.warn('Skipping the install tests, which need the npm registry. RUNRECORD_REQUIRE_ALL=1 runs them.')

const TYPES = `import { z } from 'zod'
import { dataset, describe, expect, goalMet, raw, test } from 'vitest-runrecord'
import { openRun } from 'vitest-runrecord/store'

describe('typed', { trials: 2, judges: [goalMet({ model: 'anthropic:x' })] }, () => {
  test.cases(dataset('a.csv', { schema: z.object({ cents: z.number() }) }), { minTrialPassRate: 0.5 }, async ({ run, row }) => {
    const doubled: number = await run.agent(row.cents, async (cents) => cents * 2)
    expect(run).not.toHaveReceivedRawArg('pay', 'cents', raw(String(doubled)))
    // @ts-expect-error the row has no such field
    row.dollars
    // @ts-expect-error a tool's name is text
    expect(run).toHaveCalledTool(1)
  })
  test.cases(dataset([{ input: 1 }]), ({ row }) => row.input.toFixed())
  test.cases(dataset(Promise.resolve(['Hi'])), ({ row }) => row.input.trim())
  test.cases(dataset([{ n: '1' }], { schema: z.object({ n: z.coerce.number() }) }), ({ row }) => row.n.toFixed())
  const withAnswer = test.extend<{ answer: string }>({ answer: async ({ run }, use) => use(run.path) })
  withAnswer.skipIf(false).cases(dataset('a.csv'), ({ answer, run }) => expect(answer.length).toBe(run.record.trial))
  test.extend({ shop: 'mugs' }).concurrent('extended', ({ run, shop }) => expect(run.record.case_id).toContain(shop))
})
for await (const item of (await openRun('x')).items()) item.verdict satisfies 'PASS' | 'FAIL' | 'ERROR' | 'SKIP'
`

const SOURCES = {
  async tarball(folder) {
    // Packing runs `prepare`, which must not rebuild the checkout under the other tests.
    const copy = join(folder, 'copy')
    for (const part of ['dist', 'docs', 'README.md', 'LICENSE'])
      cpSync(join(repo, part), join(copy, part), { recursive: true })
    const manifest = JSON.parse(readFileSync(join(repo, 'package.json'), 'utf8'))
    writeFileSync(join(copy, 'package.json'), JSON.stringify({ ...manifest, scripts: {} }))
    return join(copy, JSON.parse((await execa('npm', ['pack', '--json'], { cwd: copy })).stdout)[0].filename)
  },
  git: async () => `git+file://${repo}`,
}

describe.runIf(required)('installed', () => {
  // A git install fetches every development dependency to build the package, which takes two minutes.
  test.for(process.env.TEST_GIT_INSTALL ? ['tarball', 'git'] : ['tarball'])(
    'from %s, the example runs and type-checks',
    async (source) => {
      const folder = mkdtempSync(join(inject('scratch'), 'install-'))
      const cwd = join(folder, 'project')
      cpSync(join(repo, 'examples/refund-agent'), cwd, { recursive: true })
      const compilerOptions = {
        strict: true,
        module: 'nodenext',
        target: 'es2023',
        noEmit: true,
        skipLibCheck: true,
        types: ['node'],
      }
      const files = {
        'package.json': '{ "type": "module" }',
        'tsconfig.json': JSON.stringify({ compilerOptions }),
        'vitest.config.ts': configWith(),
        'types.ts': TYPES,
      }
      for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text)
      const packages = [
        await SOURCES[source](folder),
        `vitest@${vitestVersion}`,
        '@anthropic-ai/sdk',
        'zod',
        'typescript',
        '@types/node@22',
      ]
      await execa('npm', ['install', '--save-dev', '--prefer-offline', '--no-audit', '--no-fund', ...packages], { cwd })

      const inProject = execa({ cwd, env: cleanEnv, extendEnv: false, preferLocal: true, reject: false, all: true })
      expect((await inProject`tsc`).all).toBe('')
      expect((await inProject`vitest run --project evals`).all).toContain('2 passed, 0 failed, 0 errored')
      expect((await inProject`runrecord show latest partial_damaged`).all).toContain('"amount_cents": 4200')
    },
  )
})

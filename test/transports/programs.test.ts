import { expect, test } from 'vitest'
import { runPlan } from '../../src/plan/run-plan.js'
import { unseenPrograms } from '../../src/transports/programs.js'

test.for([
  ['git status && ls -la | wc -l', []],
  ['cd app; NODE_ENV=test npx tsx agent.ts 2>&1', []],
  ['git commit -m "python; is | fine"', []],
  ['for f in a b; do cat $f; done', []],
  ['timeout 5s env -i A=1 /usr/bin/python3 agent.py', ['python3']],
  ['echo $(ruby agent.rb) `deno run a.ts`', ['ruby', 'deno']],
  ['echo "$(claude -p hi)"', ['claude']],
  ['bash -lc "uv run agent"', ['uv']],
  ['sh ./scripts/agent.sh', ['agent.sh']],
  ['cat in.txt | curl -d @- localhost', ['curl']],
  ['NODE_OPTIONS=--max-old-space-size=512 node agent.js', ['node']],
  ['export NODE_OPTIONS="--no-warnings"; git pull && npx tsx agent.ts', ['npx']],
  ['NODE_OPTIONS="--no-warnings $NODE_OPTIONS" node agent.js', []],
  ['find . -name "*.md" -exec wc -l {} + && find . -exec python3 ask.py {} +', ['python3']],
  ['ls $' + '{HOME}/a | xargs -I{} cp {} out', []],
  ['unset NODE_OPTIONS; node agent.js', ['node']],
  ['env -u NODE_OPTIONS node agent.js', ['node']],
  ['/usr/bin/env -i A=1 node agent.js', ['node']],
])('%s', ([script, names]) => {
  expect(unseenPrograms(runPlan().sight, ['/bin/sh', '-c', script], '.')).toEqual(names)
})

// Preloaded into Vitest's main process. It notes each worker's start and end, so that only a live one is killed.
import { subscribe } from 'node:diagnostics_channel'
import { appendFileSync } from 'node:fs'

subscribe('child_process', ({ process: child }) => {
  child.once('spawn', () => {
    if (!child.channel) return
    appendFileSync('workers.log', `${child.pid}\n`)
    child.once('exit', () => appendFileSync('workers.log', `${-child.pid}\n`))
  })
})

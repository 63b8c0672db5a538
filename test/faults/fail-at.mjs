// Preloaded into a process. It counts the steps that change something under eval/runs, and at step FAIL_AT either
// sends itself SIGKILL (FAULT=kill) or lets the disk be full from then on (FAULT=full). A write is first half done.
import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'

const { FAULT, FAIL_AT = Number.POSITIVE_INFINITY } = process.env
const WRITES = ['writeFileSync', 'appendFileSync', 'writeSync']
const TAKES_SPACE = [...WRITES, 'mkdirSync', 'cpSync', 'copyFileSync']
const { openSync, writeFileSync } = fs
const paths = new Map()
let steps = 0

function step(name, real, args) {
  const path = String(paths.get(args[0]) ?? args[0])
  if (!path.includes('eval/runs') || ++steps < Number(FAIL_AT)) return real(...args)
  if (FAULT === 'full' && !TAKES_SPACE.includes(name)) return real(...args)
  if (steps === Number(FAIL_AT) && WRITES.includes(name)) {
    paths.delete(args[0])
    const bytes = Buffer.from(args[1])
    const fd = typeof args[0] === 'number' ? args[0] : openSync(path, name === 'appendFileSync' ? 'a' : 'w')
    paths.delete(fd)
    fs.writeSync(fd, bytes.subarray(0, bytes.length >> 1))
    paths.set(fd, path)
  }
  if (FAULT === 'kill') process.kill(process.pid, 'SIGKILL')
  throw Object.assign(new Error('ENOSPC: no space left on device, write'), { code: 'ENOSPC', syscall: 'write' })
}

// Vitest hands its own flags on to its workers, which are left alone.
if (!process.send) {
  for (const name of [...TAKES_SPACE, 'renameSync', 'rmSync', 'unlinkSync', 'rmdirSync']) {
    const real = fs[name]
    fs[name] = (...args) => step(name, real, args)
  }
  fs.openSync = (path, ...rest) => {
    const fd = openSync(path, ...rest)
    paths.set(fd, path)
    return fd
  }
  syncBuiltinESMExports()
  process.on('exit', () => writeFileSync('steps.txt', String(steps)))
}

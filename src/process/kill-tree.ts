/**
 * Kills a command, its process group and session, and all that descend from these. A process that left the session
 * and lost its parent is found by the environment variable `mark`, or by its still writing to the command's output.
 * `command` is the process id and the names of those outputs, with spaces between.
 * A guard runs this from its source, so it uses nothing but globals.
 */
export function killTree(mark: string, command: string): void {
  const [root = '', ...outputs] = command.split(' ')
  const fs = process.getBuiltinModule('node:fs')
  const { spawnSync } = process.getBuiltinModule('node:child_process')
  if (process.platform === 'win32') return void spawnSync('taskkill', ['/pid', root, '/t', '/f'], { windowsHide: true })

  type Entry = { pid: string; parent: string; belongs: () => boolean }
  const read = (pid: string, file: string): string => {
    try {
      return fs.readFileSync(`/proc/${pid}/${file}`, 'latin1')
    } catch {
      return ''
    }
  }
  const writesToUs = (pid: string, fd: number): boolean => {
    try {
      return outputs.includes(fs.readlinkSync(`/proc/${pid}/fd/${fd}`))
    } catch {
      return false
    }
  }
  // After the name in brackets, proc(5) has the state, parent, group and session; the start time is 20th.
  const statOf = (pid: string): string[] =>
    read(pid, 'stat')
      .replace(/^.*\) /s, '')
      .split(' ')
  const fromProc = (): Entry[] => {
    const since = Number(statOf('self')[19])
    return fs.readdirSync('/proc').flatMap((pid) => {
      const stat = /^\d+$/.test(pid) ? statOf(pid) : []
      // What is older than this process cannot be the command's, and is not looked into.
      if (!(Number(stat[19]) >= since)) return []
      const belongs = (): boolean =>
        stat[2] === root ||
        stat[3] === root ||
        writesToUs(pid, 1) ||
        writesToUs(pid, 2) ||
        read(pid, 'environ').includes(`${mark}=`)
      return { pid, parent: stat[1] ?? '', belongs }
    })
  }
  const fromPs = (): Entry[] => {
    const args = ['-axww', process.platform === 'darwin' ? '-E' : '-e', '-o', 'pid=,ppid=,pgid=,command=']
    const table = spawnSync('ps', args, { encoding: 'latin1', maxBuffer: 2 ** 28 }).stdout ?? ''
    return table.split('\n').map((line) => {
      const [pid = '', parent = '', group] = line.trim().split(/\s+/, 3)
      return { pid, parent, belongs: () => group === root || line.includes(`${mark}=`) }
    })
  }
  const send = (pid: number, signal: string): void => {
    try {
      if (Math.abs(pid) > 1) process.kill(pid, signal)
    } catch {
      // It has ended already.
    }
  }

  // Each is stopped when found, so that it can neither fork nor orphan its children while the rest are looked for.
  const found = new Set<string>()
  for (let known = -1; known < found.size; ) {
    known = found.size
    for (const { pid, parent, belongs } of process.platform === 'linux' ? fromProc() : fromPs()) {
      if (found.has(pid) || !(found.has(parent) || belongs())) continue
      found.add(pid)
      send(Number(pid), 'SIGSTOP')
    }
  }
  send(-Number(root), 'SIGKILL')
  for (const pid of found) send(Number(pid), 'SIGKILL')
}

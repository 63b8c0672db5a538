import { basename, delimiter, resolve } from 'node:path'
import { startOfFile } from '../paths/look.js'
import type { SightRules } from '../plan/sight.js'

const words = (list: string): Set<string> => new Set(list.trim().split(/\s+/))

/** Node, and what only starts it. These load our hooks, and judge what they start in turn. */
const NODE = words('node nodejs npm npx pnpm pnpx yarn corepack tsx ts-node')
const SHELLS = words('sh bash zsh dash ash ksh fish cmd powershell pwsh')
/** These run the command that follows them. */
const WRAPPERS = words('env exec time nice nohup timeout xargs sudo command stdbuf if then elif else do while until !')
const NO_MODEL = words(`
  git gh hg svn cd pwd ls dir cat echo printf read test [ [[ true false set export unset exit return fi done for esac
  trap wait sleep kill ps top pgrep taskkill which where type id whoami hostname uname date df du stat file fd grep
  egrep rg ag sed awk cut tr sort uniq wc head tail tee diff cmp patch jq yq base64 sha1sum sha256sum md5sum seq expr bc
  cp mv rm mkdir rmdir mktemp touch chmod chown ln readlink realpath basename dirname tar zip unzip gzip gunzip rsync
  getconf ldd sysctl lsof tput stty openssl sqlite3 duckdb psql pg_dump pg_ctl initdb postgres mysql mysqld mongosh mongod
  redis-cli redis-server valkey-server ffmpeg ffprobe convert magick pandoc pdftotext pdftoppm tesseract dot esbuild biome
  gcc cc clang rustc javac chrome chromium chromium-browser chromium-headless-shell chrome-headless-shell headless_shell
  google-chrome firefox firefox-esr`)

/** Words of a command after which Node starts without our hooks, or without its way to the worker. */
const DROPS_HOOKS =
  /(?:^|[\s;&|(/])(?:NODE_OPTIONS=(?![^;&|\n]*\$\{?NODE_OPTIONS)|(?:unset|-u) NODE_OPTIONS|env (?:-i?|--ignore-environment) |sudo )/

/** The first line of a program's file, if it is a script. */
function interpreterOf(program: string, cwd: string, path: string): string | undefined {
  for (const folder of /[\\/]/.test(program) ? [cwd] : path.split(delimiter)) {
    const start = startOfFile(resolve(cwd, folder, program), 128)
    if (start !== undefined) return /^#!(.*)/.exec(start)?.[1]
  }
  return undefined
}

/** The commands of a shell's script, each as its words. This is no parser: what it misreads is taken as unseen. */
function commandsIn(script: string): string[][] {
  const commands: string[][] = [[]]
  const tokens = script
    .replace(/\d?>&\d/g, '')
    .match(/(?:'[^']*'|"(?:\\.|[^"\\$`]|\$(?!\())*"|\\.|\$\{\w+\}|\{\}|[^\s;|&()`{}])+|[;|&()`{}\n]/g)
  for (const token of tokens ?? []) {
    if (/^[;|&(`{\n]$/.test(token)) commands.push([])
    else if (!/^[)}]$/.test(token)) commands.at(-1)?.push(token.replace(/["']/g, ''))
  }
  return commands
}

/** The names of the programs in a command that may call a model unseen. */
export function unseenPrograms(rules: SightRules, argv: readonly string[], cwd: string, path = ''): string[] {
  const isWrapped = [SHELLS, WRAPPERS].some((names) => names.has(basename(argv[0] ?? '')))
  return unseenIn(argv, { rules, cwd, path, seesNode: !(isWrapped && DROPS_HOOKS.test(argv.join(' '))) })
}

function unseenIn(
  argv: readonly string[],
  place: { rules: SightRules; cwd: string; path: string; seesNode: boolean },
): string[] {
  const { rules, cwd, path, seesNode } = place
  const [program, ...args] = argv
  if (program === undefined) return []
  const name = basename(program).replace(/\.(?:exe|cmd)$/i, '')
  if (Object.hasOwn(rules.programs, name)) return rules.programs[name] === 'model' ? [name] : []
  if (name === 'find') return args.flatMap((arg, at) => (/^-exec/.test(arg) ? unseenIn(args.slice(at + 1), place) : []))
  if (NO_MODEL.has(name)) return []
  if (NODE.has(name) || program === process.execPath) return seesNode ? [] : [name]
  const isSetting = /^(?:\w+=|-|\d+\w?$|NODE_OPTIONS$)/
  if (WRAPPERS.has(name) || isSetting.test(program)) return unseenIn(args, place)
  if (SHELLS.has(name)) {
    const script = args[args.findIndex((arg) => /^(?:-\w*c|\/c|-Command)$/i.test(arg)) + 1]
    if (script === undefined || script === args[0])
      return [args.find((arg) => !arg.startsWith('-')) ?? name]
        .map((one) => basename(one))
        .filter((one) => rules.programs[one] !== 'no-model')
    return commandsIn(script).flatMap((command) => unseenIn(command, place))
  }
  return seesNode && /\b(?:node|tsx)\b/.test(interpreterOf(program, cwd, path) ?? '') ? [] : [name]
}
